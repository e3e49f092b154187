"""One module for each model in the admin."""
