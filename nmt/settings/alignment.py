"""Aligning documents, and the sentence encoder that this shares with the similarity filter."""

from typing import Annotated

from pydantic import Field, StringConstraints, field_validator

from nmt.languages import base_language
from nmt.settings.section import Auto, Section

LABSE = "sentence-transformers/LaBSE"
NO_ENCODER = "none"
NEEDS_ENCODER = (
    "similarity is scored by an encoder, so `none` cannot be used. Leave it out for LaBSE"
)
ENCODER_FILES = (
    *("*.json", "*.model", "vocab.txt", "merges.txt", "model*.safetensors"),
    *("[0-9]_*/config.json", "[0-9]_*/model.safetensors"),
)
"""What is taken of a model in the layout of sentence-transformers. No code is among it."""
_LABSE_LANGUAGES = """
    af am ar as az be bg bn bo bs ca ceb co cs cy da de el en eo es et eu fa fi fr fy ga gd gl gu ha
    haw he hi hmn hr ht hu hy id ig is it ja jv ka kk km kn ko ku ky la lb lo lt lv mg mi mk ml mn
    mr ms mt my ne nl no ny or pa pl pt ro ru rw si sk sl sm sn so sq sr st su sv sw ta te tg th tk
    tl tr tt ug uk ur uz vi wo xh yi yo zh zu
"""

EncoderName = Annotated[str, StringConstraints(min_length=1)]
Score = Annotated[float, Field(ge=0, le=1)]


def unknown_to_labse(*languages: str) -> list[str]:
    known = {*map(base_language, _LABSE_LANGUAGES.split())}
    return [language for language in languages if base_language(language) not in known]


class Alignment(Section):
    """Takes `source` and `target` as documents, and [aligns their
    sentences](how-to/from-documents.md). Each is a file, a folder or a glob. `align: true` turns it
    on."""

    encoder: Auto[EncoderName] = None
    """A multilingual sentence encoder: `hf:owner/name`, or a folder. `none` aligns by lengths,
    spelling and a lexicon learnt from the documents. `auto` is LaBSE, or `none` with a warning if
    LaBSE lacks a language or cannot be fetched."""
    min_score: Score = 0.5
    """The lowest score that is kept. A pair's score is the probability that it is aligned right."""


class Similarity(Section):
    """Drops misaligned pairs [by a sentence encoder](data.md#misaligned-pairs), with no
    training. `similarity: true` turns it on."""

    encoder: Auto[EncoderName] = None
    """`hf:owner/name`, or a folder. `auto` is LaBSE. A direction with a language that LaBSE lacks
    then gets a warning, and is not filtered."""
    min_score: Auto[Score] = None
    """The lowest score that is kept. `auto` is the limit at which the fewest mistakes are expected,
    judging by the scores of the corpus's own sentences when they are paired wrongly."""

    @field_validator("encoder")
    @classmethod
    def _check_is_an_encoder(cls, name: str | None) -> str | None:
        if name == NO_ENCODER:
            raise ValueError(NEEDS_ENCODER)
        return name
