"""Plans the jobs that read and clean a system's data in one direction."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from nmt.corpus import mtdata
from nmt.corpus.files import InputFile
from nmt.direction import Direction
from nmt.errors import UserError
from nmt.plan.alignment import EncoderJobs
from nmt.plan.arguments.alignment import DocumentPair
from nmt.plan.arguments.text import Clean, Download, Read, Shape, Split
from nmt.plan.jobs import Jobs
from nmt.plan.keys import by_key, is_result, maker_of
from nmt.plan.store import FORMAT, Store
from nmt.settings.corpora import Corpus, Parallel, Reading
from nmt.settings.data import DEV, Data
from nmt.settings.locations import Location, is_url
from nmt.settings.system import System
from nmt.storage import read_json_or_empty

_SHARD_BYTES = 500 << 20
_TAGGED = 100  # most checksums recorded for a glob: an MLflow tag holds 8,000 characters


class Corpora:
    """Plans the reading and cleaning of one language pair's data.

    The data is kept in one direction, `stored`, and a model of the opposite direction uses the same
    jobs. No job depends on another language pair. Lists of results are sorted by key, so renaming
    or reordering corpora reruns nothing.
    """

    def __init__(
        self,
        jobs: Jobs,
        digest: Callable[[Path], str],
        store: Store,
        system: System,
        data: Data,
        stored: Direction,
        suffix: str,
        keep_codes: bool,
        encoder_jobs: EncoderJobs,
    ) -> None:
        """`data` has only the corpora for the direction `stored`. `suffix` ends each job's name."""
        self._jobs, self._digest, self._store, self._system = jobs, digest, store, system
        self.data, self.stored, self.suffix = data, stored, suffix
        self._keep_codes, self._encoder_jobs = keep_codes, encoder_jobs
        self._aligned: dict[str, Path] = {}
        self._monolingual: dict[tuple[str, str], list[Path]] = {}

    @cached_property
    def evaluation_sets(self) -> dict[str, Path]:
        """The dev and test sets, by name."""
        held_out = {name: self._split(name) for name in self.data.held_out}
        return held_out | {
            name: self._read(
                name,
                entry,
                self.data.parts(entry),
                "grouped" if entry.group else "items",
                ("source", "target") if entry.has_references else ("source",),
            )
            for name, entry in self.data.evaluation_sets.items()
        }

    @cached_property
    def excluded(self) -> list[Path]:
        """The sets whose sentences are removed from the training text."""
        sets = self.evaluation_sets
        return by_key([sets[name] for name in self.data.excluded if name in sets])

    def has_references(self, name: str) -> bool:
        return name in self.data.held_out or self.data.evaluation_sets[name].has_references

    @cached_property
    def parallel(self) -> dict[str, Path]:
        """The cleaned training corpora, by name."""
        return {name: self.clean(name, self._raw(name)) for name in self.data.train}

    def similar(self, name: str) -> Path:
        """A cleaned training corpus, after the `cleaning.similarity` filter if that is on."""
        corpus, shards = self.parallel[name], self.shards[name]
        return self._encoder_jobs.similar(name + self.suffix, corpus, shards)

    def monolingual(self, names: list[str], side: str) -> list[Path]:
        """The cleaned text of the named monolingual corpora, as one result for each file.

        `side` is `source` or `target`, and refers to the direction `stored`.
        """
        for name in names:
            if (name, side) not in self._monolingual:
                corpus = self.data.monolingual.get(name)
                self._monolingual[name, side] = [
                    self.clean(name, self._read(name, corpus, [[file]], "lines", (side,)))
                    for file in self.data.matches(getattr(corpus, side, []))
                    if corpus
                ]
        return by_key([text for name in names for text in self._monolingual[name, side]])

    def memory(self, file: str) -> Path:
        """Add the job that reads a translation memory. Its pairs are not cleaned."""
        parts = [[location] for location in self.data.matches([file])]
        return self._read("memory", Reading(), parts, "pairs", ("source", "target"))

    def clean(self, name: str, corpus: Path) -> Path:
        """Add the job that cleans a corpus by rules. The filters that need a model run later."""
        by_models = dict.fromkeys(("similarity", "dual_cross_entropy"))
        rules = self._system.cleaning.model_copy(update=by_models)
        given = Clean(corpus=corpus, exclude=self.excluded, languages=self.stored, cleaning=rules)
        return self._jobs.add(name + self.suffix, given)

    @cached_property
    def shards(self) -> dict[str, int]:
        """The number of shards, and so of tokenising jobs, of each training corpus."""
        return {name: c.shards or self._auto_shards(c) for name, c in self.data.train.items()}

    @cached_property
    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each file, by the setting that names it."""
        return {
            ".".join(place) + self.suffix: " ".join(self._checksum(f.file) for f in files[:_TAGGED])
            for place, files in self.data.files().items()
        }

    def _checksum(self, file: str) -> str:
        location, expected = self.data.locate(file), self.data.checksums.get(file)
        if is_url(location):
            return self.data.checksums[file]
        found = self._digest(Path(location))
        if expected and found != expected:
            raise UserError(
                f"{location} has the SHA-256 {found}, but `data.checksums` expects {expected}. "
                "Fetch the file again, or correct the checksum."
            )
        return found

    def _raw(self, name: str) -> Path:
        """A training corpus before cleaning: read from files, or aligned from documents."""
        corpus = self.data.train[name]
        if not corpus.align:
            return self._read(name, corpus, self.data.parts(corpus), "pairs", ("source", "target"))
        if name not in self._aligned:
            found, plan = self.data.documents(corpus), self._encoder_jobs.aligned
            documents = [
                DocumentPair(name=label, files=[self._local(name, file) for file in files])
                for label, files in found.pairs.items()
            ]
            self._aligned[name] = plan(name + self.suffix, corpus, documents, found)
        return self._aligned[name]

    def _local(self, name: str, location: Location) -> InputFile:
        """Describe a file of the corpus `name`.

        For a URL, this also adds the job that downloads it.
        """
        origin, sha256 = self.data.locate(location.file), self._checksum(location.file)
        path = Path(origin)
        if is_url(origin):
            path = self._jobs.add(name, Download(url=origin, sha256=sha256)) / "file"
        return InputFile(path=path, origin=origin, sha256=sha256, member=location.member)

    def _read(
        self,
        name: str,
        entry: Reading,
        parts: list[list[Location]],
        shape: Shape,
        sides: tuple[str, ...],
    ) -> Path:
        local = partial(self._local, name)
        weights = entry.weights if isinstance(entry, Corpus) else None
        # The key has the files' content and not their location, so a URL and a local copy share
        # their results.
        given = Read(
            parts=[[*map(local, part)] for part in parts],
            source=self.stored.source if "source" in sides else None,
            target=self.stored.target if "target" in sides else None,
            shape=shape,
            how=entry.reading(),
            keep_codes=self._keep_codes,
            weights=local(self.data.matches([weights])[0]) if weights else None,
        )
        downloads = [file.path for file in given.files if is_result(file.path)]
        if isinstance(entry, Parallel) and entry.mtdata:
            given = self._from_mtdata(name, entry.mtdata, given)
        return self._jobs.add(name + self.suffix, given, after=downloads)

    def _from_mtdata(self, name: str, corpus_id: str, given: Read) -> Read:
        """A copy of `given` that reads the downloaded files of a public corpus, in its format."""
        corpus, sha256 = mtdata.find(corpus_id), self.data.checksums.get(corpus_id)
        if sha256 and len(corpus.urls) > 1:
            raise UserError(
                f"{corpus_id} has several files, so a single entry in `data.checksums` cannot "
                "cover it. Remove the entry, or give the files' URLs as `source` and `target`."
            )
        results = {url: self._download_named(name, url, sha256) for url in corpus.urls}
        parts = corpus.parts(self.stored)
        files = [
            [
                InputFile(path=results[url] / "file", origin=origin, member=member)
                for url, origin, member in part
            ]
            for part in parts
        ]
        downloads = [results[file.url] for part in parts for file in part]
        how = corpus.reading(self.stored, given.how)
        return given.model_copy(update={"parts": files, "how": how, "downloads": downloads})

    def _download_named(self, name: str, url: str, sha256: str | None) -> Path:
        """Add the job that downloads a file of an `mtdata` corpus.

        The checksum is not in the job's key, so adding the correct one later reruns nothing.
        """
        given = Download(url=url, sha256=sha256, is_named=True)
        result = self._jobs.add(name, given, claim=bool(sha256))
        found = read_json_or_empty(self._store.checksum(maker_of(result)), FORMAT).get("sha256")
        if sha256 and found not in (None, sha256) and (self._store.output / result).exists():
            raise UserError(
                f"{url} had the SHA-256 {found} when it was downloaded, but `data.checksums` "
                f"expects {sha256}. Correct the checksum, or delete {self._store.output / result} "
                "to download it again."
            )
        return result

    def _split(self, part: str) -> Path:
        split = self.data.split
        given = Split(
            corpora=by_key([*map(self._raw, self.data.split_corpora)]),
            part=part,
            dev=split.dev,
            test=None if part == DEV else split.test,
            seed=split.seed,
        )
        return self._jobs.add(part + self.suffix, given)

    def _auto_shards(self, corpus: Corpus) -> int:
        """The number of shards for `shards: auto`: one, plus one for every 500 MB of local files.

        URLs count as empty. The number goes into cache keys, which is safe because a file's size
        depends only on its content.
        """
        files = {self.data.locate(f.file) for part in self.data.parts(corpus) for f in part}
        return 1 + sum(Path(f).stat().st_size for f in files if Path(f).is_file()) // _SHARD_BYTES
