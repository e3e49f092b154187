"""A job's state comes back: polling the scheduler and deciding outcomes."""
