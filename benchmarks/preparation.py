"""Preparing 0.5 and 5 million pairs: `python -m benchmarks.preparation MULTI30K`.

The yardstick is sacremoses and SentencePiece alone, on the same cores.
"""

import io
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from multiprocessing import Pool
from pathlib import Path
from random import Random
from typing import Any

import psutil
import sentencepiece
from sacremoses import MosesTokenizer

from benchmarks import experiment, machine, options
from benchmarks.corpus import raw_set
from nmt.plan.plan import Plan
from nmt.settings.text import Subwords
from nmt.tracking.journal import Journal

SIZE = 32_000
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvwz" for vowel in "aeiou"]


def generate(multi30k: Path, count: int) -> Iterator[tuple[str, str]]:
    """The halves of two captions around a made-up name, so that new words never stop coming."""
    pairs = [
        [line.split() for line in pair] for pair in zip(*raw_set(multi30k, "train"), strict=True)
    ]
    heads = [[" ".join(words[: 1 + len(words) // 2]) for words in pair] for pair in pairs]
    tails = [[" ".join(words[len(words) // 2 :]) for words in pair] for pair in pairs]
    rng = Random(0)
    for number in rng.sample(range(len(pairs) ** 2), count):
        head, tail = heads[number // len(pairs)], tails[number % len(pairs)]
        rank = int(75 * 100_000 ** rng.random())  # Zipf's law, over 7.5 million names
        name = "".join(_SYLLABLES[rank // 75**i % 75] for i in range(4) if rank >= 75**i).title()
        name += rng.choice(("", "", ",", "'s"))
        yield f"{head[0]} {name} {tail[0]}", f"{head[1]} {name} {tail[1]}"


def time_nmt(multi30k: Path, files: dict[str, str], folder: Path) -> float:
    """The DAG up to `binarize`, with Snakemake and MLflow. Then the wait for a first update."""
    config = experiment.on_raw_multi30k(
        multi30k,
        data={"train": {"captions": files}},
        subwords={"size": SIZE},
        model={"preset": "tiny"},
        training={"steps": 1, "batch_tokens": 512},
        decoding={"method": "greedy"},
    )
    config["data"]["dev"] = experiment.write_pairs(folder / "dev", [("A dog.", "Ein Hund.")])
    began, peaks = time.monotonic(), Counter[str]()
    process = experiment.start(config, folder, "--until", "binarize")
    while process.poll() is None:
        peaks |= _megabytes_by_stage(process.pid)
        time.sleep(0.5)
    seconds = time.monotonic() - began
    experiment.finish(process, folder)

    store = experiment.finish(experiment.start(config, folder, "--until", "train"), folder)
    for job in Plan.load(store).jobs.values():
        records = Journal(store.journal(job.key)).read()
        if job.stage in peaks and job.name != "dev":
            print(f"  {job.stage:10}{records[-1]['seconds']:6.0f} s{peaks[job.stage]:7,} MB")
        if job.stage == "train":
            update = next(record for record in records if record.get("step") == 1)
            print(
                f"  the first update ends {update['time'] - records[0]['time']:.0f} s into its job"
            )
    return seconds


def time_libraries(files: dict[str, str], pairs: int) -> float:
    """Tokenise, learn BPE from as large a sample as nmt does, and encode. No id is stored."""
    began, model = time.monotonic(), io.BytesIO()
    tokenized = [Path(f"{file}.tokenized") for file in files.values()]
    with Pool(machine.CORES) as pool:
        for file, output in zip(files.values(), tokenized, strict=True):
            with output.open("w", encoding="utf-8") as lines:
                lines.writelines(pool.imap(partial(_moses, file[-2:]), _blocks(Path(file))))
    sentencepiece.SentencePieceTrainer.train(
        input=tokenized,
        input_sentence_size=2 * min(pairs, Subwords().sample_pairs),
        model_writer=model,
        model_type="bpe",
        vocab_size=SIZE,
        num_threads=machine.CORES,
        minloglevel=2,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    for path in tokenized:
        for block in _blocks(path):
            processor.encode(block, num_threads=machine.CORES)
    return time.monotonic() - began


def _megabytes_by_stage(snakemake: int) -> Counter[str]:
    """Resident memory of each running stage, with its worker processes."""
    found = Counter[str]()
    with suppress(psutil.Error):
        for process in psutil.Process(snakemake).children(recursive=True):
            if (command := process.cmdline())[1:3] == ["-m", "nmt.stages"]:
                family = [process, *process.children(recursive=True)]
                found[command[3]] = sum(member.memory_info().rss for member in family) >> 20
    return found


def _blocks(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8") as file:
        yield from iter(lambda: list(islice(file, 10_000)), [])


_tokenizer: Any = cache(MosesTokenizer)


def _moses(language: str, lines: list[str]) -> str:
    tokenize = _tokenizer(language).tokenize
    return "".join(f"{tokenize(line, escape=False, return_str=True)}\n" for line in lines)


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("--pairs", type=int, nargs="+", default=[500_000, 5_000_000])
    given = parser.parse_args()

    print(machine.describe())
    times = []
    for pairs in given.pairs:
        with tempfile.TemporaryDirectory() as scratch:
            files = experiment.write_pairs(Path(scratch, "train"), generate(given.multi30k, pairs))
            print(f"{pairs:,} pairs")
            times.append(time_nmt(given.multi30k, files, Path(scratch)))
            theirs = time_libraries(files, pairs)
        print(f"  nmt {times[-1]:.0f} s, the libraries {theirs:.0f} s: {times[-1] / theirs:.2f} ×")
    print(f"{given.pairs[-1] / given.pairs[0]:g} × the pairs: time {times[-1] / times[0]:.1f} ×")


if __name__ == "__main__":
    main()
