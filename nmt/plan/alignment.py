"""Plans the jobs that use a sentence encoder: document alignment and similarity filtering."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from nmt.corpus.files import InputFile
from nmt.direction import Direction
from nmt.errors import UserError, listing
from nmt.plan.arguments.alignment import (
    Align,
    DocumentPair,
    FetchEncoder,
    Gather,
    Similarity,
    Threshold,
)
from nmt.plan.jobs import Jobs
from nmt.plan.keys import is_result
from nmt.settings.alignment import ENCODER_FILES, LABSE, NO_ENCODER, unknown_to_labse
from nmt.settings.corpora import Corpus
from nmt.settings.pairing import Pairing
from nmt.settings.public import hub_name
from nmt.settings.system import System

_DOCUMENTS_IN_A_SHARD = 500


@dataclass(frozen=True)
class EncoderJobs:
    """Plans the encoder's jobs for one system's data in one direction.

    In each method, `name` is the name that the corpus's jobs get.
    """

    jobs: Jobs
    system: System
    languages: Direction
    folder: Path
    """The folder of the configuration file, from which relative paths start."""
    files_in: Callable[[Path, tuple[str, ...]], dict[str, InputFile]]
    warnings: dict[str, str]

    def aligned(
        self, name: str, corpus: Corpus, documents: list[DocumentPair], pairing: Pairing
    ) -> Path:
        """Add the jobs that align a corpus's documents. Return the result with the kept pairs."""
        assert corpus.align
        if unreadable := pairing.unreadable:
            self.warnings[f"{name} unreadable"] = (
                f"{name}: documents in a format that nmt cannot align are left out, "
                f"{len(unreadable):,} in all: {listing(map(str, unreadable), 5)}. Save them as "
                "DOCX, HTML, Markdown or text."
            )
        if lone := pairing.lone:
            self.warnings[f"{name} lone"] = (
                f"{name}: documents without a counterpart of the same name are left out, "
                f"{len(lone):,} in all: {listing(map(str, lone), 5)}."
            )
        setting, encoder = corpus.align.encoder, None
        instead = "is aligned by lengths, spelling and a lexicon learnt from its documents"
        if setting != NO_ENCODER and not self._lacks_a_language(setting, name, instead):
            encoder = self._encoder(setting, "align.encoder", is_optional=setting is None)

        # Documents are assigned to shards by a hash of their names, so adding or editing one reruns
        # only its shard.
        count = corpus.shards or 1 + len(documents) // _DOCUMENTS_IN_A_SHARD
        shards: dict[int, list[DocumentPair]] = {}
        for document in documents:
            shards.setdefault(zlib.crc32(ascii(document.name).encode()) % count, []).append(
                document
            )
        results = []
        for number, shard in sorted(shards.items()):
            given = Align(
                documents=shard,
                languages=self.languages,
                encoding=corpus.encoding,
                encoder=encoder,
                device=self.system.training.device,
                precision=self.system.training.precision,
            )
            downloads = [f.path for pair in shard for f in pair.files if is_result(f.path)]
            results.append(self.jobs.add(shard_name(name, number, count), given, after=downloads))
        kept = Gather(shards=results, languages=self.languages, min_score=corpus.align.min_score)
        return self.jobs.add(name, kept)

    def similar(self, name: str, corpus: Path, shards: int) -> Path:
        """Add the jobs of `cleaning.similarity`, and return the filtered corpus.

        If that filter is off, return `corpus` itself.
        """
        settings, training = self.system.cleaning.similarity, self.system.training
        instead = "is not filtered by similarity"
        if not settings or self._lacks_a_language(settings.encoder, name, instead):
            return corpus
        work = Similarity(
            corpus=corpus,
            encoder=self._encoder(settings.encoder, "cleaning.similarity.encoder"),
            shard=0,
            shards=shards,
            device=training.device,
            precision=training.precision,
        )
        scores = [
            self.jobs.add(shard_name(name, i, shards), work.model_copy(update={"shard": i}))
            for i in range(shards)
        ]
        given = Threshold(corpus=corpus, scores=scores, min_score=settings.min_score)
        return self.jobs.add(name, given)

    def _lacks_a_language(self, setting: str | None, name: str, instead: str) -> bool:
        """Whether the encoder is left at `auto` and LaBSE, the default, lacks one of the languages.

        If so, this adds a warning, in which `instead` describes what happens to the corpus.
        """
        lacking = [] if setting else unknown_to_labse(self.languages.source, self.languages.target)
        if lacking:
            self.warnings[f"{name} {instead}"] = (
                f"{name} {instead}, because the default encoder, LaBSE, lacks "
                f"{' and '.join(lacking)}. If you have an encoder for both languages, name it as "
                "`encoder`."
            )
        return bool(lacking)

    def _encoder(self, setting: str | None, place: str, is_optional: bool = False) -> Path:
        """Add the job that fetches the encoder.

        `setting` is a folder, a name on the hub, or None for LaBSE. `place` is the setting's name,
        for error messages.
        """
        if hub := hub_name(setting) if setting else LABSE:
            given = FetchEncoder(hub=hub, is_optional=is_optional)
            return self.jobs.add(hub.partition("@")[0].rpartition("/")[2], given)
        folder = self.folder / Path(setting or "").expanduser()
        if not (folder / "modules.json").is_file():
            raise UserError(
                f"`{place}`: there is no file {folder / 'modules.json'}. Give the folder of a "
                "sentence-transformers model, or a model on Hugging Face's hub as "
                "`hf:owner/name`."
            )
        return self.jobs.add("encoder", FetchEncoder(files=self.files_in(folder, ENCODER_FILES)))


def shard_name(name: str, index: int, count: int) -> str:
    return f"{name}.shard{index + 1}" if count > 1 else name
