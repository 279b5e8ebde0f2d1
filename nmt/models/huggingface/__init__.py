"""Hugging Face models behind nmt's own interfaces, so that one loop and one search serve all."""
