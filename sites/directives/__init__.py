"""Reading a script's directives, as far as that is the same for all schedulers."""
