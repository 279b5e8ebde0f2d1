"""Take the vocabulary and text handling from the model that a system starts from."""

from dataclasses import replace
from pathlib import Path

from nmt.errors import UserError
from nmt.languages import base_language
from nmt.plan.store import MODEL
from nmt.settings.data import Languages
from nmt.stages.context import Context
from nmt.text.pipeline import TextPipeline


def run(job: Context, model: Path, languages: Languages, reverse: bool, placeholders: bool) -> None:
    """`languages` are the system's. The result is on the data's own sides."""
    text = TextPipeline.load(model / MODEL)
    if placeholders and "<0xF4>" not in text.source.vocabulary.tokens:
        raise UserError(
            "`tokenization.placeholders` needs a vocabulary with bytes, which the starting model "
            "lacks."
        )
    theirs = text.source.language, text.target.language
    if [*map(base_language, theirs)] != [*map(base_language, (languages.source, languages.target))]:
        job.journal.notice(
            f"The starting model translates {theirs[0]} to {theirs[1]}, and keeps that vocabulary."
        )
    on = placeholders or text.source.placeholders
    source = replace(text.source, language=languages.source, placeholders=on)
    target = replace(text.target, language=languages.target, placeholders=on)
    TextPipeline(source, target, text.tag).oriented(reverse).save(job.output)
