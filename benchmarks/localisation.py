"""Whether translations can be shipped: `python -m benchmarks.localisation RESULTS DATA`.

RESULTS is the output folder of `config/software.yaml`. DATA has `terminology/`, `markup/` and
`multi30k/`. Codes, numbers and terms are counted by simple rules of this file, not by nmt's own.
"""

import argparse
import json
import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from random import Random
from time import process_time
from xml.etree import ElementTree

import numpy as np
from sacrebleu import corpus_bleu, corpus_chrf, sentence_chrf
from scipy.stats import spearmanr

from benchmarks.corpus import raw_set
from nmt import Translator
from nmt.corpus.lines import read_lines
from nmt.corpus.stored import StoredCorpus
from nmt.decoding.translation import Translation
from nmt.models.folder import TranslationModel
from nmt.plan.plan import Plan
from nmt.plan.store import Store
from nmt.report.comparison import BANDS
from nmt.text.memory import Memory
from nmt.text.segment import Preparation

PROTECTED = Path(__file__).parents[1] / "tests/localisation/cases/protected.en"
_TAG = re.compile(r"</?[\w:-]+(?: [^<>]*=[^<>]*)?/?>")
_CODE = re.compile(
    rf"{_TAG.pattern}|%(?:\d\$|\(\w+\)|<\w+>)?[-.\d]*l*[sdirfugx]|%[1-9%]|[$%]?\{{\w*\}}"
    r"|\$t\([\w.]+\)|\$\w+|&\w+;|\{\w+, plural,|https?://[^\s<\"]*[\w/]|\w+@\w+\.\w+"
)


class Measures:
    def __init__(self, given: argparse.Namespace) -> None:
        self._given, self._store = given, Store(given.results)
        self._model = self._store.model("baseline")
        self._sources, self._references = (
            [*read_lines(self._store.text_of_set(given.set, side))]
            for side in ("source", "reference")
        )

    @cached_property
    def _plain(self) -> list[Translation]:
        return _best(Translator(self._model), self._sources)

    @cached_property
    def _pairs(self) -> list[tuple[str, str]]:
        """The cleaned training pairs, which share no sentence with dev or test."""
        jobs = (job for job in Plan.load(self._store).jobs.values() if job.stage == "clean")
        corpora = (StoredCorpus(self._store.result(job.stage, job.key)) for job in jobs)
        return [(row[0], row[1]) for corpus in corpora for row in corpus]

    def codes(self) -> None:
        cases = [*read_lines(PROTECTED)]
        for name, sources, references, found in (
            (self._given.set, self._sources, self._references, self._plain),
            (PROTECTED.name, cases, cases, _best(Translator(self._model), cases)),
        ):
            kept, numbers = [], []
            for source, reference, best in zip(sources, references, found, strict=True):
                # What the reference translates, such as `<empty>`, is no code.
                codes = Counter(code for code in _CODE.findall(source) if code in reference)
                if codes:
                    kept.append(all(best.text.count(c) == source.count(c) for c in codes))
                if wanted := _numbers(source):
                    numbers.append((wanted == _numbers(best.text), bool(best.flags)))
            print(f"{name}: lines with all their codes {_share(kept)}")
            print(f"  with the source's numbers {_share([same for same, _ in numbers])}")
            print(f"  of the others, flagged {_share([f for same, f in numbers if not same])}")

    def confidence(self) -> None:
        pairs = zip(self._plain, self._references, strict=True)
        chrf = [sentence_chrf(best.text, [reference]).score for best, reference in pairs]
        for name in ("confidence", "score"):
            values = [getattr(best, name) for best in self._plain]
            print(f"Spearman of {name} and sentence chrF: {spearmanr(values, chrf)[0]:.3f}")

    def memory(self) -> None:
        found = _best(Translator(self._model, memory=self._pairs), self._sources)
        similarities = [best.match.similarity if best.match else 0 for best in found]
        bands = np.searchsorted([*BANDS.values()], similarities, side="right") - 1
        outputs = {
            "model": [best.text for best in self._plain],
            "lookup": [best.match.target if best.match else "" for best in found],
            "both": [best.text for best in found],
        }
        for name, chosen in (*((n, bands == i) for i, n in enumerate(BANDS)), ("all", bands >= 0)):
            if rows := np.flatnonzero(chosen).tolist():
                references = [[self._references[i] for i in rows]]
                scores = (
                    f"{system} {corpus_chrf([lines[i] for i in rows], references).score:.1f}"
                    for system, lines in outputs.items()
                )
                print(f"chrF, {name} ({len(rows)} lines): {', '.join(scores)}")

    def terms(self) -> None:
        """Each line has its own glossary. A term is used if the output contains it, in any case."""
        rows = [*map(json.loads, read_lines(self._given.data / "terminology/wmt25.en-de.jsonl"))]
        plain = Translator(self._model).translate(row["en"] for row in rows)
        guided = [
            Translator(self._loaded, glossary=row["proper"]).translate([row["en"]])[0]
            for row in rows
        ]
        for name, lines in (("without", plain), ("with", guided)):
            used = [
                term.casefold() in line.casefold()
                for row, line in zip(rows, lines, strict=True)
                for term in row["proper"].values()
            ]
            chrf = corpus_chrf(lines, [[row["de"] for row in rows]]).score
            print(f"{name} the glossary: terms used {_share(used)}, chrF {chrf:.1f}")

    @cached_property
    def _loaded(self) -> TranslationModel:
        return TranslationModel.load(self._model)

    def markup(self) -> None:
        sides = (read_lines(self._given.data / f"markup/eurlex.{c}.gz") for c in ("en", "de"))
        pairs = [pair for pair in zip(*sides, strict=True) if _TAG.search(pair[0])]
        found = Translator(self._model, method="greedy").translate(source for source, _ in pairs)
        tags = [
            [*map(_TAG.findall, (*pair, line))] for pair, line in zip(pairs, found, strict=True)
        ]
        whole = [
            sorted(ours) == sorted(source) and _is_nested(ours) == _is_nested(source)
            for source, _, ours in tags
        ]
        print(f"lines with all their tags, well nested {_share(whole)}")
        print(f"  in the reference's order {_share([theirs == ours for _, theirs, ours in tags])}")
        print(f"  the source's order is that in {_share([t[0] == t[1] for t in tags])}")

    def case(self) -> None:
        if not self._given.captions:
            print("Give --captions for this part.")
            return
        name = "val" if self._given.set == "dev" else "test_2016_flickr"
        sources, references = raw_set(self._given.data / "multi30k", name)
        changes: dict[str, Callable[[str], str]] = {
            "clean": str,
            "capitals": str.upper,
            "title case": string.capwords,
            "lower case": str.lower,
        }
        folded = [[line.casefold() for line in references]]  # in capitals, ß is SS
        for name, corrects in (("clean", False), *((name, True) for name in changes)):
            translator = Translator(self._given.captions, corrections=corrects)
            lines = translator.translate(map(changes[name], sources))
            bleu = corpus_bleu([line.casefold() for line in lines], folded).score
            print(f"BLEU without case, {name}{'' if corrects else ', uncorrected'}: {bleu:.1f}")

    def lookup(self) -> None:
        """Each made-up source is the first half of one real source and the second of another."""
        rng, preparation = Random(1), Preparation()
        words = [source.split()[:30] for source, _ in self._pairs]
        sources = set[str]()
        while len(sources) < 1_000_000:
            one, other = rng.choices(words, k=2)
            sources.add(" ".join(one[: len(one) // 2 + 1] + other[len(other) // 2 :]))
        start = process_time()
        memory = Memory(((source, "x") for source in sorted(sources)), preparation)
        print(f"indexing {len(memory):,} sources: {process_time() - start:.0f} s")
        times = []
        for source in self._sources:
            start = process_time()
            memory.lookup(preparation.segment(source))
            times.append(1000 * (process_time() - start))
        print(f"a lookup: mean {np.mean(times):.1f} ms, 99% under {np.quantile(times, 0.99):.1f}")


def _best(translator: Translator, sources: Sequence[str]) -> list[Translation]:
    return [best for (best,) in translator.nbest(sources, 1)]


def _numbers(line: str) -> Counter[str]:
    """The digits of each number outside the codes, without its separators."""
    numbers = re.findall(r"\d+(?:[.,]\d+)*", _CODE.sub(" ", line))
    return Counter(re.sub(r"\D", "", number) for number in numbers)


def _is_nested(tags: list[str]) -> bool:
    try:
        ElementTree.fromstring(f"<r>{''.join(tags)}</r>")
    except ElementTree.ParseError:
        return False
    return True


def _share(passed: Sequence[bool]) -> str:
    return f"{sum(passed)} of {len(passed)} ({sum(passed) / max(1, len(passed)):.1%})"


def main() -> None:
    parts = ["codes", "confidence", "memory", "terms", "markup", "case", "lookup"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--captions", type=Path, help="a model of Multi30k, English to German")
    parser.add_argument("--set", default="test", help="`dev`, for tuning")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    measures = Measures(given := parser.parse_args())
    for part in given.parts:
        getattr(measures, part)()


if __name__ == "__main__":
    main()
