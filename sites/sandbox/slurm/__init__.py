"""A real Slurm in the sandbox."""
