"""The routes for people, requests, accounts, events and webhooks."""
