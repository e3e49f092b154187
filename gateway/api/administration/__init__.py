"""The routes that do what the admin's pages do, through the same services."""
