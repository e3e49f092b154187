"""One folder for each scheduler, behind the interface in `base`. Nothing here opens a connection."""
