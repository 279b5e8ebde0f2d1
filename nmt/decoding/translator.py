"""`Translator`, the public class that translates raw text with a trained model."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from nmt.decoding.alignments import Attention
from nmt.decoding.choice import choose_direction
from nmt.decoding.confidence import Calibration
from nmt.decoding.drafts import TranslationContext
from nmt.decoding.exported import ExportedSearch
from nmt.decoding.exported_huggingface import search_of_export
from nmt.decoding.hypotheses import Guide, Hypothesis
from nmt.decoding.mbr import pairwise_chrf
from nmt.decoding.revision import Reviser, SearchResult
from nmt.decoding.sentences import Sentence
from nmt.decoding.translation import Flag, Translation
from nmt.errors import SettingError, UserError
from nmt.models.exports import decoding_of, is_export
from nmt.settings.arguments import validated
from nmt.settings.decoding import SEARCH_OPTIONS, Decoding, options_unused_by
from nmt.settings.training import Precision
from nmt.text.huggingface.pipeline import HuggingFacePipeline
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import UNK

if TYPE_CHECKING:  # an export translates without torch, which takes seconds to import
    from nmt.corpus.aids import Pairs
    from nmt.decoding.networks import Networks
    from nmt.decoding.search import Search
    from nmt.documents.file_set import TranslatedFile
    from nmt.models.ensemble import Ensemble
    from nmt.models.folder import TranslationModel

log = logging.getLogger(__name__)

Folder = str | PathLike[str]


class Translator:
    """Translates sentences with a model folder, with its export, or with several as an ensemble.

    `device` is `cpu`, `cuda` or `auto`, which takes a GPU if there is one, except for an export.
    `precision` is the type of the matrix products: `float32`, `bfloat16`, `float16` or `auto`,
    which is half precision on a GPU and float32 on a CPU. `source` and `target` choose the
    languages, and each is needed only if the model has several.

    `glossary` has terms that the translations must use, and `memory` has earlier translations.
    Each is one or several files, a mapping, or pairs of source and translation.

    Other keyword arguments are the settings of `decoding`, and replace those that the folder holds.
    Giving `beam` to a model that searches greedily turns on beam search.
    """

    def __init__(
        self,
        model: "Folder | Sequence[Folder] | TranslationModel | Ensemble",
        *,
        weights: Sequence[float] | None = None,
        device: str = "auto",
        seed: int = 1,
        precision: str = "auto",
        source: str | None = None,
        target: str | None = None,
        glossary: "Pairs | None" = None,
        memory: "Pairs | None" = None,
        **decoding: Any,
    ) -> None:
        folders = _folders_of(model)
        is_exported = len(folders) == 1 and is_export(folders[0])
        if weights is not None and (is_exported or not folders):
            raise SettingError("is only for an ensemble of model folders. Leave it out", "weights")
        if precision not in (known := get_args(Precision)):
            raise UserError(f"`precision` is {precision!r}. Use one of: {', '.join(known)}.")
        if is_exported and precision != "auto":
            raise SettingError(
                "has no effect on an export, which runs in the precision that it was saved in. "
                "Leave it out",
                "precision",
            )
        self._loaded: Networks | None = None
        self._search: Search | ExportedSearch
        if is_exported:
            text = TextPipeline.load(folders[0])
            self._texts = [text.for_direction(choose_direction(text, source, target))]
            self._settings = _override(decoding_of(folders[0]), decoding)
            self._search = search_of_export(folders[0], self._texts[0], self._settings, device)
        else:
            from nmt.decoding import networks

            given: Any = folders or model
            self._loaded = networks.Networks(given, weights, device, precision, (source, target))
            self._texts = [member.text for member in self._loaded.models.members]
            self._settings = _override(self._loaded.models.decoding, decoding)
            self._search = self._loaded.search(self._settings, seed)
        self._text = self._texts[0]
        if self._settings.replace_unknown and UNK in self._text.target.never_output:
            raise SettingError(
                "has no effect, since only a word-level model writes unknown words, and this "
                "model uses subwords. Turn it off",
                "replace_unknown",
            )
        folder = self._loaded.models.folder if self._loaded else folders[0]
        calibration = Calibration.load(folder, self.languages) if folder else Calibration()
        context = TranslationContext(self._texts, self._settings, glossary, memory)
        self._reviser = Reviser(context, self._hypotheses, calibration)

    @property
    def languages(self) -> tuple[str, str]:
        return self._text.source.language, self._text.target.language

    def translate(self, sentences: Iterable[str], *, first_line: int = 1) -> list[str]:
        """Translate each sentence. A blank sentence gets a blank translation.

        Sentences are numbered from `first_line`, for warnings and to seed their samples.
        """
        return [best.text for (best,) in self.nbest(sentences, 1, first_line=first_line)]

    def translate_texts(self, texts: Iterable[str]) -> list[str]:
        """Like `translate_segments`, but return only the text of each translation."""
        return [translation.text for translation in self.translate_segments(texts)]

    def translate_segments(self, texts: Iterable[str]) -> list[Translation]:
        """Translate texts that may have several sentences, such as messages or paragraphs.

        Each text is translated sentence by sentence, and keeps its line breaks and its leading and
        trailing spaces. Its inline tags, such as `<g1>…</g1>` and `<x2/>`, come back complete and
        well nested.
        """
        if isinstance(texts, str):
            raise TypeError("Pass a list of texts, not one string.")
        return self._reviser.translate_texts(list(texts))

    def translate_files(
        self, input: Folder, output: Folder, *, encoding: str | None = None
    ) -> "list[TranslatedFile]":
        """Translate a document into the file `output`.

        If `input` is a folder or a glob, its documents are translated into the folder `output`. A
        file that fails does not stop the others: one `UserError` names all such files at the end.
        """
        from nmt.documents.file_set import FileSet  # which loads the readers of every format

        return FileSet.plan(input, output).translate(self, encoding)

    def nbest(
        self, sentences: Iterable[str], n: int, *, first_line: int = 1, align: bool = False
    ) -> list[list[Translation]]:
        """The `n` best translations or `n` samples of each sentence, best first.

        Except when sampling, a translation with fewer faults, such as wrong numbers or missed
        terms, comes before one with a higher score. `align` adds word alignments. Sentences are
        numbered from `first_line`, for warnings and to seed their samples.
        """
        if isinstance(sentences, str):
            raise TypeError("Pass a list of sentences, not one string.")
        if n < 1:
            raise UserError(f"Ask for at least one translation of each sentence, not {n}.")
        found = self._reviser.translate_lines(dict(enumerate(sentences, first_line)), n, align)
        for number, (best, *_) in found.items():
            if Flag.CUT_SOURCE in best.flags:
                limit = self._settings.max_source_length
                log.warning(
                    "Line %d was cut to %d subwords. Split it into sentences.", number, limit
                )
        return [*found.values()]

    def score(self, pairs: Iterable[tuple[str, str]], *, per_token: bool = False) -> list[float]:
        """For each (source, target) pair, the natural logarithm of the target's probability.

        The end-of-sentence token is included. `per_token` divides by the target's number of tokens.
        """
        scored = self._networks.log_probabilities(list(pairs))
        return [total / tokens if per_token else total for total, tokens in scored]

    @property
    def _networks(self) -> "Networks":
        if self._loaded is None:
            raise UserError(
                "An export cannot align words or score sentence pairs. Use the original model "
                "folder for that."
            )
        return self._loaded

    def _hypotheses(
        self, texts: Mapping[int, str], n: int, align: bool, guides: Mapping[int, Guide] | None
    ) -> dict[int, SearchResult]:
        """Search for the translations of prepared texts, by line number."""
        # `Sentence` aligns words by its first pipeline, so the member with attention goes first.
        # The ids are then rotated back into the members' order for the search.
        lead = self._networks.attending if align or self._settings.replace_unknown else 0
        pipelines = self._texts[lead:] + self._texts[:lead]
        sources = {i: Sentence(text, pipelines, self._settings) for i, text in texts.items()}
        ids = {i: source.ids[-lead:] + source.ids[:-lead] for i, source in sources.items()}
        found = self._search.guided(ids, guides) if guides else self._find(ids, n)
        attention = self._attention(sources, found, align)
        return {
            i: SearchResult(
                sources[i], some, [attention.get((i, rank)) for rank in range(len(some))]
            )
            for i, some in found.items()
        }

    def _find(self, sources: dict[int, list[list[int]]], n: int) -> dict[int, list[Hypothesis]]:
        if self._settings.method != "mbr":
            return self._warn_if_truncated(sources, self._search(sources, n))
        found = self._warn_if_truncated(
            sources, self._search(sources, max(n, self._settings.samples))
        )
        for line, samples in found.items():
            gains = pairwise_chrf([self._text.target.decode(h.ids) for h in samples]).mean(1)
            found[line] = [samples[i] for i in (-gains).argsort(kind="stable")[:n]]
        return found

    def _warn_if_truncated(
        self, sources: dict[int, list[list[int]]], found: dict[int, list[Hypothesis]]
    ) -> dict[int, list[Hypothesis]]:
        """Warn if translations reached the length limit, and return `found` unchanged.

        A Hugging Face model may need far more tokens for the target than for the source.
        """
        if not isinstance(self._text, HuggingFacePipeline):
            return found
        longest = self._settings.longest_output
        if cut := sum(len(found[i][0].ids) >= longest(len(sources[i][0])) for i in found):
            log.warning(
                "%d of %d translations were cut at the limit on their length. Unless the model "
                "repeats itself, raise `decoding.max_length_ratio`.",
                cut,
                len(found),
            )
        return found

    def _attention(
        self, sources: dict[int, Sentence], found: dict[int, list[Hypothesis]], of_all: bool
    ) -> dict[tuple[int, int], Attention]:
        """The attention of hypotheses, by line number and rank.

        Without `of_all`, it is computed only for those with an unknown word to replace.
        """
        examples = {
            (i, rank): (sources[i].ids[0], hypothesis.ids)
            for i in found
            for rank, hypothesis in enumerate(found[i])
            if of_all or (self._settings.replace_unknown and UNK in hypothesis.ids)
        }
        if not examples:
            return {}
        return dict(zip(examples, self._networks.attention([*examples.values()]), strict=True))


def _folders_of(model: "Folder | Sequence[Folder] | TranslationModel | Ensemble") -> list[Path]:
    """The paths of the model folders in `model`. Empty if it is an already loaded model."""
    if isinstance(model, str | PathLike):
        return [Path(model)]
    return [*map(Path, model)] if isinstance(model, Iterable) else []


def _override(stored: Decoding, changes: dict[str, Any]) -> Decoding:
    kept = stored.model_dump()
    if stored.method == "greedy" and changes.get("beam"):
        changes = {"method": "beam", **changes}
    method = validated(Decoding, {"method": changes.get("method", stored.method)}).method
    unused = options_unused_by(method)
    for name in filter(changes.get, unused):
        users = " or ".join(other for other, options in SEARCH_OPTIONS.items() if name in options)
        problem = f"has no effect with the method {method}. Leave it out, or use the method {users}"
        # As in a configuration, an unused setting is tolerated at its default value.
        if changes[name] != Decoding.model_fields[name].default:
            raise SettingError(problem, name)
        log.warning("`%s` %s.", name, problem)
    return validated(Decoding, kept | dict.fromkeys(unused) | changes)
