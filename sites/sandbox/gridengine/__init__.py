"""A real Grid Engine in the sandbox."""
