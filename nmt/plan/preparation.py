"""The jobs that turn a system's files into token ids."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from nmt.corpus.files import InputFile
from nmt.errors import UserError
from nmt.plan.jobs import Job, Jobs, result_of
from nmt.settings.data import Languages, is_url
from nmt.settings.experiment import System


class Preparation:
    """Sides are the data's own here, so both directions share every job.

    Lists of jobs are sorted by key: the names and order of corpora change no result.
    """

    def __init__(
        self, jobs: Jobs, system: System, languages: Languages, digest: Callable[[Path], str]
    ) -> None:
        self._jobs, self._system, self._languages, self._digest = jobs, system, languages, digest
        self._data = system.data

    @cached_property
    def evaluation_sets(self) -> dict[str, Job]:
        return {
            name: self._read(name, source=[files.source], target=files.target)
            for name, files in self._data.evaluation_sets.items()
        }

    @cached_property
    def parallel(self) -> dict[str, Job]:
        """The cleaned training corpora."""
        return {
            name: self._clean(name, self._read(name, [corpus.source], [corpus.target]))
            for name, corpus in self._data.train.items()
        }

    def monolingual(self, names: list[str], side: str) -> list[Job]:
        """The cleaned text of these corpora on one side, a job for each file."""
        return by_key(
            [
                self._clean(name, self._read(name, **{"source": [], "target": [], side: [file]}))
                for name in names
                for file in getattr(self._data.monolingual[name], side)
            ]
        )

    @cached_property
    def subwords(self) -> Job:
        return self._jobs.add(
            "subwords",
            f"{self._languages.source}-{self._languages.target}",
            corpora=by_key([self._tokenize(name) for name in self.parallel]),
            languages=self._languages,
            tokenization=self._system.tokenization,
            subwords=self._system.subwords,
        )

    def binarized(self, name: str) -> Job:
        return self._jobs.add("binarize", name, corpus=self._tokenize(name), text=self.subwords)

    def checksum(self, file: str) -> str:
        location, expected = self._data.locate(file), self._data.checksums.get(file)
        if is_url(location):
            return self._data.checksums[file]
        found = self._digest(Path(location))
        if expected and found != expected:
            raise UserError(
                f"{location} has the SHA-256 {found}, but `data.checksums` expects {expected}. "
                "Fetch the file again, or correct the checksum."
            )
        return found

    def _read(self, name: str, source: list[str], target: list[str]) -> Job:
        downloads = []

        def local(file: str) -> InputFile:
            origin, sha256 = self._data.locate(file), self.checksum(file)
            if not is_url(origin):
                return InputFile(path=Path(origin), origin=origin, sha256=sha256)
            download = self._jobs.add("download", name, unkeyed={"url": origin}, sha256=sha256)
            downloads.append(download)
            return InputFile(path=result_of(download) / "file", origin=origin, sha256=sha256)

        sources, targets = [*map(local, source)], [*map(local, target)]
        # Only the content is in the key, so a URL and a copy on disk share their results.
        return self._jobs.add("read", name, after=downloads, source=sources, targets=targets)

    def _clean(self, name: str, corpus: Job) -> Job:
        excluded = by_key([self.evaluation_sets[name] for name in self._data.exclude])
        return self._jobs.add("clean", name, corpus=corpus, exclude=excluded)

    def _tokenize(self, name: str) -> Job:
        return self._jobs.add(
            "tokenize",
            name,
            corpus=self.parallel[name],
            languages=self._languages,
            tokenization=self._system.tokenization,
        )


def by_key(jobs: list[Job]) -> list[Job]:
    """The distinct jobs, in an order that the configuration's order does not change."""
    return [job for _, job in sorted({job.key: job for job in jobs}.items())]
