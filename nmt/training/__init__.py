"""Trains a model.

`node.py` starts the workers of one machine, and `worker.py` is one worker. `run.py` builds a
training from a `TrainingSpec`, and `loop.py` runs it. The subpackages hold the parts.
"""
