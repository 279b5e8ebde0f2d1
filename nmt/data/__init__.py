"""Token ids for training: the binarized store, batches, streams and noise."""
