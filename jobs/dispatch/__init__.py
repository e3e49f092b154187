"""A row reaches the scheduler, exactly once."""
