"""Settings for aligning documents and for the similarity filter. Both use a sentence encoder."""

from typing import Annotated

from pydantic import Field, StringConstraints, field_validator

from nmt.languages import base_language
from nmt.settings.section import Auto, Section

LABSE = "sentence-transformers/LaBSE"
NO_ENCODER = "none"
NEEDS_ENCODER = (
    "similarity is computed by a sentence encoder, so `none` cannot be used. Name an encoder, or "
    "leave it out to use LaBSE"
)
ENCODER_FILES = (
    *("*.json", "*.model", "vocab.txt", "merges.txt", "model*.safetensors"),
    *("[0-9]_*/config.json", "[0-9]_*/model.safetensors"),
)
"""The files that are fetched from a sentence-transformers model. None of them is code."""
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
    """Treats the corpus's `source` and `target` as whole documents, and
    [aligns their sentences](how-to/from-documents.md) to make training pairs. Each side is a file,
    a folder or a glob. `align: true` turns this on with the defaults."""

    encoder: Auto[EncoderName] = None
    """The multilingual sentence encoder that compares sentences: `hf:owner/name`, or a folder.
    `none` uses no model, and aligns by sentence length, spelling and a lexicon learnt from the
    documents. `auto` is LaBSE. It falls back to `none`, with a warning, if LaBSE does not cover a
    language or cannot be downloaded."""
    min_score: Score = 0.5
    """Pairs that score below this are dropped. A pair's score is the estimated probability that its
    sentences are aligned correctly."""


class Similarity(Section):
    """Drops [misaligned pairs](data.md#misaligned-pairs) by comparing their two sides with a
    pretrained sentence encoder. Nothing is trained for it. `similarity: true` turns this on with
    the defaults."""

    encoder: Auto[EncoderName] = None
    """The multilingual sentence encoder: `hf:owner/name`, or a folder. `auto` is LaBSE. With
    `auto`, a direction whose languages LaBSE does not cover is left unfiltered, with a warning."""
    min_score: Auto[Score] = None
    """Pairs whose similarity is below this are dropped. `auto` estimates a threshold for the
    corpus: it scores sentences that are deliberately paired wrongly, and picks the threshold that
    is expected to separate right pairs from wrong ones with the fewest mistakes."""

    @field_validator("encoder")
    @classmethod
    def _check_is_an_encoder(cls, name: str | None) -> str | None:
        if name == NO_ENCODER:
            raise ValueError(NEEDS_ENCODER)
        return name
