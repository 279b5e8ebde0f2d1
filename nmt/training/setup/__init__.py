"""What a training is built from: its data, first weights and automatic settings."""
