"""Ordering one pass over the data, and splitting it into windows of consecutive pairs.

`Passes` has two implementations. `listed` holds the whole pass in an array, and `computed` works
out one window at a time, for large corpora. They give different orders. A checkpoint records which
one it used and resumes by recomputing the order, so neither may ever change the order that it gives
for a seed.
"""
