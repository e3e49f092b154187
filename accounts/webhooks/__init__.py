"""Sending events to people's own servers."""
