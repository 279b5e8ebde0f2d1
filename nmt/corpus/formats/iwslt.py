"""IWSLT's training files, `train.tags.*`, which mix sentences with lines of metadata."""

import re
from collections.abc import Iterator

from nmt.corpus.formats import text
from nmt.corpus.formats.units import Request, Unit
from nmt.corpus.opening import Source

_METADATA = re.compile(r"\s*</?(doc|url|keywords|speaker|talkid|reviewer|translator)[\s>/]")
_AROUND_TEXT = re.compile(r"</?(title|description|transcript)/?>")


def read(source: Source, request: Request) -> Iterator[Unit]:
    """Blank the metadata lines. Titles and descriptions are parallel, and lose only their tags."""
    for unit in text.read(source, request):
        line = unit.source or "".join(unit.targets)
        plain = "" if _METADATA.match(line) else _AROUND_TEXT.sub("", line)
        is_metadata = plain != line and not plain.strip()
        yield request.one_side((plain,))._replace(withheld="metadata" if is_metadata else None)
