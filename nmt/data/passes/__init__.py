"""Ordering one pass over the data, and splitting it into windows of consecutive pairs.

`Passes` has two implementations, which give different orders. `listed` holds the whole pass in an
array. `computed` works out one window at a time, for large corpora. A checkpoint records which one
was used, and training resumes by recomputing the order. So the order that either one gives for a
seed must never change.
"""
