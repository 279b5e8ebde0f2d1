"""Comparing systems: the verdicts, their tables, and the page."""
