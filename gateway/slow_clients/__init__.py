"""Keeping slow clients from holding the web process's threads, memory and database connections."""
