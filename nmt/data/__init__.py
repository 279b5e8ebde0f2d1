"""Token ids for training: how they are stored, and in which order and batches they are seen.

`binarized` stores a corpus, `pairs` numbers the pairs of several corpora, and `mixture` says how
often an epoch has each. `orders` arranges each pass over them, and `stream` cuts it into updates.
"""
