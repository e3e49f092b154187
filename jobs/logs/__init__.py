"""A job's output."""
