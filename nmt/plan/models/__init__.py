"""The kinds of planned model: trained, an ensemble, a Hugging Face model, or an imported one."""
