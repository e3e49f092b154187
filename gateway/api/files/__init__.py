"""The routes for files."""
