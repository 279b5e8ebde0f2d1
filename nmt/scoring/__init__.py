"""Metrics and the table of scores."""
