"""What is asked for and what comes of it: jobs, grants and verdicts. Pure data."""
