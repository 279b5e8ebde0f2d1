"""From a line of text to token ids, and back without loss."""
