"""The jobs that turn a system's files into token ids."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from nmt.corpus.files import InputFile
from nmt.errors import UserError
from nmt.plan.jobs import Job, Jobs, result_of
from nmt.settings.corpora import Corpus, Reading
from nmt.settings.data import DEV, Languages
from nmt.settings.experiment import System
from nmt.settings.locations import Location, is_url

_SHARD_BYTES = 500 << 20


class Preparation:
    """Sides are the data's own here, so both directions share every job.

    Lists of jobs are sorted by key: the names and order of corpora change no result.
    """

    def __init__(
        self,
        jobs: Jobs,
        system: System,
        languages: Languages,
        digest: Callable[[Path], str],
        inherited: Job | None = None,
        judges: tuple[Job, Job] | None = None,
    ) -> None:
        """`inherited` is another model's text pipeline; `judges` filter by dual cross-entropy."""
        self._jobs, self._system, self._languages, self._digest = jobs, system, languages, digest
        self._data, self._inherited, self._judges = system.data, inherited, judges

    @cached_property
    def evaluation_sets(self) -> dict[str, Job]:
        held_out = {name: self._split(name) for name in self._data.held_out}
        return held_out | {
            name: self._read(
                name,
                entry,
                self._data.parts(entry),
                "grouped" if entry.group else "items",
                ("source", "target") if entry.has_references else ("source",),
            )
            for name, entry in self._data.evaluation_sets.items()
        }

    def has_references(self, name: str) -> bool:
        return name in self._data.held_out or self._data.evaluation_sets[name].has_references

    @cached_property
    def parallel(self) -> dict[str, Job]:
        """The cleaned training corpora."""
        return {name: self._clean(name, self._raw(name)) for name in self._data.train}

    def monolingual(self, names: list[str], side: str) -> list[Job]:
        """The cleaned text of these corpora on one side, a job for each file."""
        corpora = {name: self._data.monolingual[name] for name in names}
        return by_key(
            [
                self._clean(name, self._read(name, corpus, [[file]], "lines", (side,)))
                for name, corpus in corpora.items()
                for file in self._data.matches(getattr(corpus, side))
            ]
        )

    @cached_property
    def text(self) -> Job:
        """The vocabulary. No model's verdict has a say in it, so filtered systems share it."""
        return self._inherited or self._jobs.add(
            "subwords",
            f"{self._languages.source}-{self._languages.target}",
            corpora=by_key(
                [s for name, job in self.parallel.items() for s in self._tokenize(name, job)]
            ),
            languages=self._languages,
            tokenization=self._system.tokenization,
            subwords=self._system.subwords,
        )

    def binarized(self, name: str) -> list[Job]:
        """A job for each shard."""
        corpus = self.filtered(name)
        if self._inherited:  # only the pipeline itself knows how it tokenises
            return [
                self.binarize_raw(n, corpus, **shard) for n, shard in self._shards(name).items()
            ]
        return [
            self._jobs.add("binarize", shard.name, corpus=shard, text=self.text)
            for shard in self._tokenize(name, corpus)
        ]

    def binarize_raw(self, name: str, corpus: Job, **shard: Any) -> Job:
        return self._jobs.add("binarize", name, corpus=corpus, text=self.text, raw=True, **shard)

    def borrow(self, name: str, corpus: Job) -> Job:
        """Another system's cleaned corpus, without this one's held-out text and in its ids."""
        return self.binarize_raw(name, self._clean(name, corpus))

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

    def _raw(self, name: str) -> Job:
        corpus = self._data.train[name]
        return self._read(name, corpus, self._data.parts(corpus), "pairs", ("source", "target"))

    def _read(
        self,
        name: str,
        entry: Reading,
        parts: list[list[Location]],
        shape: str,
        sides: tuple[str, ...],
    ) -> Job:
        downloads = []

        def local(location: Location) -> InputFile:
            origin = self._data.locate(location.file)
            sha256 = self.checksum(location.file)
            path = Path(origin)
            if is_url(origin):
                downloads.append(
                    self._jobs.add("download", name, unkeyed={"url": origin}, sha256=sha256)
                )
                path = result_of(downloads[-1]) / "file"
            return InputFile(path=path, origin=origin, sha256=sha256, member=location.member)

        files = [[*map(local, part)] for part in parts]
        weights = None
        if isinstance(entry, Corpus) and entry.weights:
            weights = local(self._data.matches([entry.weights])[0])
        # Only the content is in the key, so a URL and a copy on disk share their results.
        return self._jobs.add(
            "read",
            name,
            after=downloads,
            parts=files,
            source=self._languages.source if "source" in sides else None,
            target=self._languages.target if "target" in sides else None,
            shape=shape,
            how=entry.reading(),
            keep_codes=self._system.tokenization.placeholders,
            weights=weights,
        )

    def _split(self, part: str) -> Job:
        split = self._data.split
        return self._jobs.add(
            "split",
            part,
            corpora=by_key([*map(self._raw, split.corpora or self._data.train)]),
            part=part,
            dev=split.dev,
            test=None if part == DEV else split.test,
            seed=split.seed,
        )

    def _clean(self, name: str, corpus: Job) -> Job:
        return self._jobs.add(
            "clean",
            name,
            corpus=corpus,
            exclude=by_key([self.evaluation_sets[name] for name in self._data.excluded]),
            languages=self._languages,
            cleaning=self._system.cleaning.model_copy(update={"dual_cross_entropy": None}),
        )

    def filtered(self, name: str) -> Job:
        """A cleaned corpus, less what dual cross-entropy drops."""
        corpus = self.parallel[name]
        if not (self._judges and (settings := self._system.cleaning.dual_cross_entropy)):
            return corpus
        return self._jobs.add(
            "rescore",
            name,
            unkeyed=self._system.training.hardware,
            corpus=corpus,
            dev=self.evaluation_sets[DEV],
            forward=self._judges[0],
            backward=self._judges[1],
            max_score=settings.max_score,
        )

    def _tokenize(self, name: str, corpus: Job) -> list[Job]:
        how: dict[str, Any] = {
            "languages": self._languages,
            "tokenization": self._system.tokenization,
        }
        return [
            self._jobs.add("tokenize", n, corpus=corpus, **how | shard)
            for n, shard in self._shards(name).items()
        ]

    def _shards(self, name: str) -> dict[str, dict[str, Any]]:
        """The name and the arguments of each."""
        count = self._data.train[name].shards or self._auto_shards(self._data.train[name])
        return {
            f"{name}.shard{i + 1}" if count > 1 else name: {"shard": i, "shards": count}
            for i in range(count)
        }

    def _auto_shards(self, corpus: Corpus) -> int:
        """A file's size follows from its content, so the keys still do. A URL's is unknown."""
        files = {self._data.locate(f.file) for part in self._data.parts(corpus) for f in part}
        return 1 + sum(Path(f).stat().st_size for f in files if Path(f).is_file()) // _SHARD_BYTES


def by_key(jobs: list[Job]) -> list[Job]:
    """The distinct jobs, in an order that the configuration's order does not change."""
    return [job for _, job in sorted({job.key: job for job in jobs}.items())]
