"""Setting up a training: its data, its initial weights and its automatic settings."""
