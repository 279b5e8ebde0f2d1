"""The logic of `/translate` and `/translate_file`, independent of HTTP."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from nmt.direction import Direction
from nmt.documents.document import Document
from nmt.documents.translating import Translated, merge, texts_of
from nmt.server.batching import Batcher
from nmt.server.detection import Detection, detect_source
from nmt.server.engines import Engine, Engines
from nmt.server.parameters import Choice

# The longest segment in characters. A segment cannot be split across rounds, so a longer one would
# stall all other clients.
MAX_SEGMENT = 50_000

T = TypeVar("T")
Extraction = Callable[[Direction | None], list[Document]]


@dataclass(frozen=True)
class Answer:
    engine: Engine
    documents: list[Translated]
    detected: Detection | None
    """None unless the source language was `auto`."""


class Service:
    def __init__(self, engines: Engines, batcher: Batcher) -> None:
        self._engines, self._batcher = engines, batcher
        self._thread = ThreadPoolExecutor(1, "documents")

    async def translate(self, choice: Choice, extract: Extraction, is_small: bool) -> Answer:
        """Choose an engine, and translate the documents that `extract` returns for its direction.

        Unless `is_small`, parsing and merging run in a thread, so that they do not block other
        requests.
        """

        async def call(work: Callable[[], T]) -> T:
            return work() if is_small else await asyncio.wrap_future(self._thread.submit(work))

        source, detected = choice.source, None
        if source == "auto":
            sources = self._engines.sources_for(choice.target, choice.model)
            words = await call(lambda: [s.plain for d in extract(None) for s in d.segments])
            detected = detect_source(words, sources)
            source = detected["language"]
        engine = self._engines.choose(source, choice.target, choice.model)
        documents = await call(lambda: [*map(_checked, extract(engine.direction))])
        texts = texts_of(*documents)
        found = dict(zip(texts, await self._batcher.translate(engine, texts), strict=True))
        return Answer(engine, await call(lambda: [merge(d, found) for d in documents]), detected)


def _checked(document: Document) -> Document:
    document.check_lengths(MAX_SEGMENT)
    return document
