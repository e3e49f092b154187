"""What people do to jobs: cancel, hold, approve, label, and stop them for a person or a site."""
