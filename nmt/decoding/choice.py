"""Choosing one of a model's directions by the languages that the user names."""

from nmt.direction import Direction
from nmt.errors import UserError
from nmt.languages import fitting
from nmt.text.pipeline import TextPipeline


def choose_direction(text: TextPipeline, source: str | None, target: str | None) -> Direction:
    """The model's direction that fits `source` and `target`.

    Each may be a language's code or name, or None if only one language is possible.
    """
    languages = text.languages
    targets = _fitting(target, languages.target, "target")
    sources = _fitting(source, languages.source, "source")
    if not languages.are_many:
        return text.direction
    found = [d for d in languages.directions if d.source in sources and d.target in targets]
    if not found:
        raise UserError(
            f"This model does not translate from {', '.join(sources)} to {', '.join(targets)}. "
            "Choose two different languages that form one of its directions."
        )
    for side in ("target", "source"):
        if len(open_ := sorted({getattr(direction, side) for direction in found})) > 1:
            raise UserError(
                f"This model has several {side} languages: {', '.join(open_)}. Choose one with "
                f"--{side}, or in Python with `{side}=`."
            )
    return found[0]


def _fitting(wanted: str | None, known: list[str], side: str) -> list[str]:
    if wanted is None:
        return known
    if found := [wanted] if wanted in known else fitting(wanted, known):
        return found
    raise UserError(
        f"This model does not have the {side} language {wanted!r}. Choose one of: "
        f"{', '.join(known)}."
    )
