"""What jobs used: GPU hours, measurements and reports."""
