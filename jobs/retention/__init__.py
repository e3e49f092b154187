"""What is kept of old jobs and of people, and what a restore needs."""
