"""Scripts with #$ lines."""
