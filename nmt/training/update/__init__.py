"""Computing the gradient of one update: its tasks, objectives and micro-batches."""
