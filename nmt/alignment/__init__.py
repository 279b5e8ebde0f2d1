"""Aligning the sentences of two documents, and scoring how parallel a corpus's pairs are.

`aligner` aligns two documents. Its result is a list of links, each of which joins some consecutive
source sentences to some consecutive target sentences. `corridor` narrows the search to a band,
`evidence` and `links` score each possible link, and `lattice` finds the best sequence of links.
Words are compared by a multilingual `encoder`, or by a `lexicon` that is learnt from the documents.

`similarity` scores the pairs of a corpus with the same encoder, and `threshold` chooses a cut-off.
"""
