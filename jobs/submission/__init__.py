"""A request becomes a row: checking and storing jobs."""
