"""Training data as token ids: how it is stored, and the order and batches in which it is seen.

`binarized` stores a corpus, `pairs` numbers the pairs of several corpora, and `mixture` sets how
often an epoch has each. `orders` arranges each pass over the data, and `stream` cuts the passes
into updates.
"""
