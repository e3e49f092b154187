"""The administrators' pages. A page shows a row, and offers actions that each call one service."""
