"""The ways to prove who someone is."""
