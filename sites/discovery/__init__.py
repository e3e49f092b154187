"""Learning what a cluster offers, and writing a first profile of it. Nothing here opens a connection."""
