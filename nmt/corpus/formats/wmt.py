"""The XML of WMT's test sets since 2021: documents with a source and any number of references."""

from collections.abc import Iterator

from nmt.corpus.formats.labels import LanguageSelector
from nmt.corpus.formats.markup import Element, children, elements
from nmt.corpus.formats.units import Request, Unit
from nmt.corpus.opening import Source
from nmt.errors import UserError


def read(source: Source, request: Request) -> Iterator[Unit]:
    selector = LanguageSelector(str(source), request)
    for document in elements(source, "wmt", ["doc"]):
        references = sorted(
            children(document, "hyp" if request.is_output else "ref"),
            key=lambda ref: ref.get("translator", ""),
        )
        versions = [
            (v.get("lang"), _segments(v, source)) for v in children(document, "src") + references
        ]
        for number in versions[0][1] if versions else ():
            yield selector.unit([(language, texts.get(number, "")) for language, texts in versions])
    selector.check_found()


def _segments(version: Element, source: Source) -> dict[str, str]:
    segments: dict[str, str] = {}
    for position, segment in enumerate(version.iter("{*}seg"), 1):
        if (number := segment.get("id", str(position))) in segments:
            raise UserError(
                f"{source}, line {segment.sourceline}: the segment id {number} appears twice in "
                "one document. Renumber it."
            )
        segments[number] = "".join(segment.itertext())
    return segments
