"""Translating one document: extract its segments, translate them, and merge the results."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from nmt.direction import Direction
from nmt.documents.document import Document
from nmt.documents.files import File
from nmt.documents.formats import extract
from nmt.documents.segments import Targets
from nmt.errors import UserError

# Characters per call to the translator: enough to batch sentences by length, yet few enough for
# regular progress updates.
_CHUNK_CHARACTERS = 40_000

Progress = Callable[[float], None]
"""A callback that receives the share of the work that is done, from 0 to 1."""


class Translation(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def confidence(self) -> float | None: ...

    @property
    def flags(self) -> tuple[str, ...]: ...


class SegmentTranslator(Protocol):
    @property
    def languages(self) -> tuple[str, str]: ...

    def translate_segments(self, texts: Iterable[str]) -> Sequence[Translation]:
        """Return one translation per text, keeping tags such as `<g1>…</g1>` and `<x2/>`."""


@dataclass(frozen=True)
class Flagged:
    """A segment that a person should review."""

    place: str
    """Where it is in the input, such as `line 12`."""
    source: str
    flags: tuple[str, ...]


@dataclass(frozen=True)
class Translated:
    """A translated document's bytes, with the number of segments and those to review."""

    data: bytes
    segments: int
    confidence: float | None
    """The segments' mean confidence, weighted by length. None if the translator reports none."""
    flagged: list[Flagged]


def translate_document(
    file: File, translator: SegmentTranslator, progress: Progress = lambda share: None
) -> Translated:
    document = extract(file, Direction(*translator.languages))
    texts, translations = texts_of(document), dict[str, Translation]()
    total, done = sum(map(len, texts)), 0
    for chunk in _chunks(texts, _CHUNK_CHARACTERS):
        try:
            translations.update(zip(chunk, translator.translate_segments(chunk), strict=True))
        except UserError as error:
            raise UserError(f"{file.name}: {error}") from None
        done += sum(map(len, chunk))
        progress(done / total)
    return merge(document, translations)


def texts_of(*documents: Document) -> list[str]:
    """The distinct segment texts, so that a repeated text is translated once and consistently."""
    return list(dict.fromkeys(s.text for document in documents for s in document.segments))


def _chunks(texts: Iterable[str], characters: int) -> Iterator[list[str]]:
    chunk, size = list[str](), 0
    for text in texts:
        chunk.append(text)
        if (size := size + len(text)) >= characters:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def merge(document: Document, translations: Mapping[str, Translation]) -> Translated:
    """Put the translations of `texts_of(document)` into the document, and gather their flags."""
    targets, flagged = Targets(), []
    confident = weight = 0.0
    for segment in document.segments:
        translation = translations[segment.text]
        target = targets[segment] = segment.restore(translation.text, tuple(translation.flags))
        if target.flags:
            flagged.append(Flagged(segment.place, segment.plain, target.flags))
        if translation.confidence is not None:
            confident += translation.confidence * len(segment.text)
            weight += len(segment.text)
    confidence = confident / weight if weight else None
    return Translated(document.merge(targets), len(targets), confidence, flagged)
