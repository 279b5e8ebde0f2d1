"""Architectures behind one interface, and the folder that holds a model."""
