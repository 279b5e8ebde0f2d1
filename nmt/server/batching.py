"""Dynamic batching: translating the texts of concurrent requests together.

One thread runs the models in rounds. A round is one call to one engine, with up to
`ROUND_CHARACTERS` of text taken round-robin from the waiting requests. A short request therefore
waits for one round of a long file, and not for the whole file.
"""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from nmt.documents.translating import Translation
from nmt.server.engines import Engine

ROUND_CHARACTERS = 16_000
# A client that has just been answered usually sends its next request at once, so the next round
# waits for it: for `_WAITING_SHARE` of the last round's duration, and at most `_MAX_WAIT` seconds.
_WAITING_SHARE, _MAX_WAIT = 0.25, 0.05
# Requests that were sent together arrive one by one. A pause of this many seconds ends the burst.
_BURST_PAUSE = 0.002


@dataclass(eq=False)
class _Request:
    """One request's texts, with the translations that they have so far."""

    engine: Engine
    texts: Sequence[str]
    finished: "asyncio.Future[None]"
    """Completes when all texts are translated. It is cancelled if the client disconnects."""
    translations: list[Translation] = field(default_factory=list)


_Round = dict[_Request, list[str]]


class Batcher:
    """Queues requests and translates them in rounds. Start `run` as a task on the server's loop."""

    def __init__(self) -> None:
        self._jobs: list[_Request] = []
        self._arrival = asyncio.Event()

    async def translate(self, engine: Engine, texts: Sequence[str]) -> list[Translation]:
        if not texts:
            return []
        job = _Request(engine, texts, asyncio.get_running_loop().create_future())
        self._jobs.append(job)
        self._arrival.set()
        await job.finished
        return job.translations

    async def run(self) -> None:
        with ThreadPoolExecutor(1, "models") as thread:
            while True:
                if not self._waiting():
                    await self._until_waiting(1)
                    await self._until_burst_ends()
                    continue  # check again, since the clients may have disconnected
                began, round_ = time.monotonic(), self._next_round()
                await self._translate(round_, thread)
                # Move the jobs just served to the back, so that other engines get a turn.
                self._jobs.sort(key=round_.__contains__)
                with suppress(TimeoutError):
                    seconds = min(_MAX_WAIT, _WAITING_SHARE * (time.monotonic() - began))
                    async with asyncio.timeout(seconds):
                        await self._until_waiting(len(self._jobs))

    def _waiting(self) -> int:
        """Drop finished and cancelled jobs, and return the number that remain."""
        self._jobs = [job for job in self._jobs if not job.finished.done()]
        return len(self._jobs)

    async def _until_waiting(self, count: int) -> None:
        while self._waiting() < count:
            self._arrival.clear()
            await self._arrival.wait()

    async def _until_burst_ends(self) -> None:
        """Wait while requests keep arriving, so that a burst is translated as one batch."""
        count, deadline = 0, time.monotonic() + _MAX_WAIT
        while count < len(self._jobs) and time.monotonic() < deadline:
            count = len(self._jobs)
            await asyncio.sleep(_BURST_PAUSE)

    def _next_round(self) -> _Round:
        jobs = [job for job in self._jobs if job.engine is self._jobs[0].engine]
        round_: _Round = {}
        room = ROUND_CHARACTERS
        while jobs:
            for job in jobs:
                taken = round_.setdefault(job, [])
                taken.append(job.texts[len(job.translations) + len(taken)])
                if (room := room - len(taken[-1])) <= 0:
                    return round_
            jobs = [j for j in jobs if len(j.translations) + len(round_[j]) < len(j.texts)]
        return round_

    async def _translate(self, round_: _Round, thread: ThreadPoolExecutor) -> None:
        first = next(iter(round_))
        texts = [text for taken in round_.values() for text in taken]
        try:
            found = await asyncio.wrap_future(
                thread.submit(lambda: first.engine.translator.translate_segments(texts))
            )
        except Exception as error:
            if len(round_) > 1:  # try each request alone, so that only the faulty one fails
                for job, taken in round_.items():
                    await self._translate({job: taken}, thread)
            elif not first.finished.done():
                first.finished.set_exception(error)
            return
        start = 0
        for job, taken in round_.items():
            job.translations += found[start : start + len(taken)]
            start += len(taken)
            if len(job.translations) == len(job.texts) and not job.finished.done():
                job.finished.set_result(None)
