"""Sharing batches among concurrent requests.

One thread runs the models, a round at a time. A round takes texts from every waiting request for
one engine in turn, so a short request waits for one round of a long file, not for all of it.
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
# A client that was just answered usually sends its next request at once. The next round waits for
# such clients, for at most this share of the last round's time and at most these seconds.
_WAITING_SHARE, _MAX_WAIT = 0.25, 0.05
# Requests that were sent together arrive one by one. A pause of these seconds ends such a burst.
_BURST_PAUSE = 0.002


@dataclass(eq=False)
class _Job:
    """One request's texts, with the translations that they have so far."""

    engine: Engine
    texts: Sequence[str]
    finished: "asyncio.Future[None]"
    """Is cancelled if the client goes away."""
    translations: list[Translation] = field(default_factory=list)


_Round = dict[_Job, list[str]]


class Batcher:
    """Queues requests and translates them in rounds. `run` must be a task on their event loop."""

    def __init__(self) -> None:
        self._jobs: list[_Job] = []
        self._arrival = asyncio.Event()

    async def translate(self, engine: Engine, texts: Sequence[str]) -> list[Translation]:
        if not texts:
            return []
        job = _Job(engine, texts, asyncio.get_running_loop().create_future())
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
                    continue  # their clients may have gone
                began, round_ = time.monotonic(), self._next_round()
                await self._translate(round_, thread)
                # Those that were served go to the back, which gives other engines their turn.
                self._jobs.sort(key=round_.__contains__)
                with suppress(TimeoutError):
                    seconds = min(_MAX_WAIT, _WAITING_SHARE * (time.monotonic() - began))
                    async with asyncio.timeout(seconds):
                        await self._until_waiting(len(self._jobs))

    def _waiting(self) -> int:
        """Forget the jobs that are finished or cancelled, and count the others."""
        self._jobs = [job for job in self._jobs if not job.finished.done()]
        return len(self._jobs)

    async def _until_waiting(self, count: int) -> None:
        while self._waiting() < count:
            self._arrival.clear()
            await self._arrival.wait()

    async def _until_burst_ends(self) -> None:
        """Without this wait, an idle server would give a burst's first request a round alone."""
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
