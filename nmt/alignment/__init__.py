"""Finding the sentences that translate each other: in two documents, or in a corpus's pairs.

`aligner` links the sentences of two documents. `corridor` limits where it looks, `evidence` scores
each possible link by its words, and `lattice` finds the best sequence of links. Words are compared
by a multilingual `encoder`, or without one by a `lexicon` that is learnt from the documents.
`similarity` scores given pairs with the same encoder.
"""
