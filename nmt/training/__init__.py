"""Training a model.

`node.py` starts a machine's workers, `worker.py` is one of them, `run.py` assembles a training from
its `spec.py`, and `loop.py` runs it. Each subpackage holds one kind of part.
"""
