"""Search, sampling, and the Translator."""
