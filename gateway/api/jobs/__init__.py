"""The routes under /jobs."""
