"""Profiles: a cluster's offer and rules, as data."""
