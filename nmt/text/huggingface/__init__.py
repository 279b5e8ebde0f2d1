"""Converting text to ids and back with a Hugging Face model's own tokeniser.

nmt's batches and searches need a few fixed ids, such as those of padding and of the end of a
sentence. So nmt's id for a token is the model's own id plus `OFFSET`, and the ids below `OFFSET`
are nmt's reserved ones.
"""

from nmt.text.vocabulary import RESERVED

OFFSET = len(RESERVED)
