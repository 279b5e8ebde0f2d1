"""Translating a document: its segments go to a translator, and what comes back is merged."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from nmt.direction import Direction
from nmt.documents.document import Document
from nmt.documents.files import File
from nmt.documents.formats import extract
from nmt.documents.segments import Targets
from nmt.errors import UserError

# Enough to fill a search's batches with sentences of like length, and few enough to show progress.
_CHUNK_CHARACTERS = 40_000

Progress = Callable[[float], None]
"""Is called with the share of the work that is done, from 0 to 1."""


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
        """One translation for each running text, with its tags such as `<g1>…</g1>` and `<x2/>`."""


@dataclass(frozen=True)
class Flagged:
    """A segment that a person should review."""

    place: str
    """Where it is in the input, such as `line 12`."""
    source: str
    flags: tuple[str, ...]


@dataclass(frozen=True)
class Translated:
    data: bytes
    segments: int
    confidence: float | None
    """The mean over the segments, weighted by their length. None if the translator gives none."""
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
    """Each text once, so that a repeated one is translated once, and alike everywhere."""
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
