"""Scoring translations: applying metrics, significance tests, and the names in `scores.tsv`."""
