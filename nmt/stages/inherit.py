"""Copy the text pipeline and vocabulary of the bilingual model that a system starts from."""

from dataclasses import replace

from nmt.errors import UserError
from nmt.languages import base_language
from nmt.plan.arguments.text import Inherit
from nmt.plan.store import MODEL
from nmt.stages.context import Context
from nmt.text.pipeline import TextPipeline


def run(job: Context, given: Inherit) -> None:
    text = with_placeholders(
        TextPipeline.load(given.model / MODEL), given.placeholders, given.protect
    )
    ours, theirs = ((d.source, d.target) for d in (given.direction, text.direction))
    if [*map(base_language, theirs)] != [*map(base_language, ours)]:
        job.journal.notice(
            f"The starting model translates {theirs[0]} to {theirs[1]}, and this system keeps "
            "that vocabulary."
        )
    on_stored_sides = text.relabelled(given.direction).for_direction(given.stored)
    replace(on_stored_sides, tag=text.tag).written(right_to_left=False).save(job.output)


def with_placeholders(text: TextPipeline, wanted: bool, protect: list[str] | None) -> TextPipeline:
    """A starting model's pipeline, with the new system's `placeholders` and `protect` settings."""
    text = text.prepared(protect=tuple(protect)) if protect else text
    if not wanted:
        return text
    if "<0xF4>" not in text.source.vocabulary.tokens:
        raise UserError(
            "`tokenization.placeholders` needs a vocabulary with byte fallback, which the "
            "starting model lacks. Set it to false, or start from another model."
        )
    source, target = (replace(codec, placeholders=True) for codec in (text.source, text.target))
    return replace(text, source=source, target=target)
