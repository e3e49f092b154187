"""Accounts after approval: what they may use, who may use them, and when they end."""
