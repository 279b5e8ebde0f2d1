"""The IDs of mtdata's corpora, such as `OPUS-books-v1-deu-eng`, which end with two languages."""

import re
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator

from nmt.direction import Direction
from nmt.languages import fitting


def _check_id(name: str) -> str:
    if not re.fullmatch(r"([^\s/{}-]+-){3}\w+-\w+", name):
        raise ValueError(
            f"{name!r} is not the ID of a parallel corpus, such as OPUS-books-v1-deu-eng. "
            "`nmt corpora` lists them"
        )
    return name


CorpusId = Annotated[str, AfterValidator(_check_id)]


def languages_in(name: str) -> list[str]:
    return name.split("-")[-2:]


def order_in(name: str, direction: Direction) -> tuple[int, int] | None:
    """The indices of the source and the target among the ID's two languages, or None if the corpus
    does not have this direction."""
    codes = languages_in(name)
    for source, target in ((0, 1), (1, 0)):
        if _fits(direction.source, codes[source]) and _fits(direction.target, codes[target]):
            return source, target
    return None


@lru_cache(4096)
def _fits(wanted: str, code: str) -> bool:
    return bool(fitting(wanted, [code]))
