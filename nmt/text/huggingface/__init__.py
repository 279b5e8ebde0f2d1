"""Text to ids and back with a Hugging Face model's own tokeniser.

Batches and searches need a few fixed ids, such as those of padding and of the end of a sentence.
So an id here is the model's own id plus `OFFSET`, and the ids below that are nmt's reserved ones.
"""

from nmt.text.vocabulary import RESERVED

OFFSET = len(RESERVED)
