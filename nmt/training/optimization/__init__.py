"""Applying a gradient: optimisers, learning rate schedules, and the limits that end a run."""
