"""Extend a starting model's vocabulary for the languages that a multilingual system adds.

A new target language gets a tag, and a language in a new script also gets subwords. Every old token
keeps its id, and the model's own languages are segmented as before.
"""

from collections.abc import Iterator
from dataclasses import replace

from nmt.corpus.sampling import sample_rows
from nmt.corpus.stored import StoredCorpus
from nmt.errors import UserError
from nmt.models.huggingface.layout import architecture_in, is_hugging_face
from nmt.plan.arguments.text import Extend
from nmt.plan.store import MODEL
from nmt.stages.context import Context
from nmt.stages.inherit import with_placeholders
from nmt.text.huggingface.pipeline import HuggingFacePipeline
from nmt.text.pipeline import TextPipeline
from nmt.text.tokenizers import make_tokenizer

_SAMPLE = 200_000  # lines of each corpus, from which new subwords are learnt


def run(job: Context, given: Extend) -> None:
    if is_hugging_face(given.model / MODEL):
        _extend_public(job, given)
        return
    old = with_placeholders(
        TextPipeline.load(given.model / MODEL), given.placeholders, given.protect
    )
    if not old.is_joint or old.source.segmenter is not old.target.segmenter:
        raise UserError(
            "A model of several directions needs one joint vocabulary, but the starting model "
            "has one for each side. Set `multilingual: false`, or start from another model."
        )
    known, codec = {*old.languages.source, *old.languages.target}, old.source
    segmenter, vocabulary = codec.segmenter, codec.vocabulary
    size = len(vocabulary) // len(known)  # the mean number of subwords per known language
    for language in sorted({*given.languages.source, *given.languages.target} - known):
        lines = _lines_in(language, given, codec.tokenization)
        segmenter, pieces = segmenter.extended(lines, size)
        before, vocabulary = len(vocabulary), vocabulary.extended(pieces)
        job.journal.notice(
            f"{language} is new, and gets {len(vocabulary) - before:,} new subwords."
        )
    codec = replace(codec, segmenter=segmenter, vocabulary=vocabulary)
    text = replace(TextPipeline.multilingual(codec, given.languages), preparation=old.preparation)
    text.save(job.output)
    job.journal.metrics({"new_tokens": text.largest_vocabulary - old.largest_vocabulary})


def _extend_public(job: Context, given: Extend) -> None:
    """Add a language code for each language that a Hugging Face model lacks, but no subwords."""
    folder = given.model / MODEL
    HuggingFacePipeline.of_model(
        folder,
        architecture_in(folder)["origin"].partition("@")[0],
        given.languages,
        job.journal.alarm,
        prompt=given.prompt,
        placeholders=given.placeholders,
        protect=given.protect,
        may_add=True,
        for_training=True,
    ).save(job.output)


def _lines_in(language: str, given: Extend, tokenization: str) -> Iterator[str]:
    """A sample of the corpora's text in one language, tokenised."""
    tokenizer = make_tokenizer(tokenization, language)
    for corpus in given.corpora:
        if language in (columns := corpus.languages_of_columns()):
            rows = sample_rows([StoredCorpus(corpus.folder)], _SAMPLE, seed=0)
            yield from (tokenizer.tokenize(row[columns.index(language)]) for row in rows)
