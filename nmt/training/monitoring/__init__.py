"""Measuring a run as it goes: training curves, validation and sample translations."""
