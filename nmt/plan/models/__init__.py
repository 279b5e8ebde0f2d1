"""The kinds of planned model: trained here, joined into an ensemble, or taken from elsewhere."""
