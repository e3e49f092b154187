"""The project folder that `jg run` sends, and the outputs that it fetches."""
