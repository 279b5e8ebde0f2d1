"""Hugging Face models behind nmt's interfaces, so that nmt's training and search work on them."""
