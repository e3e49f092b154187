"""All mail. The texts are in `templates/`."""
