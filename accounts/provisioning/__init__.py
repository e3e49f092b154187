"""An account on its cluster: its Unix user, its workspace and its limits."""
