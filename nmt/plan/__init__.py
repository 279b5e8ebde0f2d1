"""From settings to keyed jobs."""
