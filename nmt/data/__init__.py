"""Training data as token ids: how it is stored, and the order and batches in which it is seen.

`binarized` stores a corpus, `pairs` numbers the pairs of several corpora, and `mixture` sets how
many times each pair occurs in an epoch. `orders` arranges each pass over the data, which is one
epoch unless a curriculum shortens it. `stream` cuts the passes into updates. An update is the
mini-batch of one training step, over all workers.
"""
