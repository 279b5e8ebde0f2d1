"""Speed with t5-small: `python -m benchmarks.beside_transformers MULTI30K DIR`.

nmt and plain transformers each fine-tune for one epoch on the same pairs, 32 in an update, and
translate dev greedily. The sides alternate. Loading and validation are not timed on either.
"""

import gzip
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import sacrebleu
import torch
import transformers

from benchmarks import experiment, options
from benchmarks.machine import CORES
from nmt import Translator
from nmt.plan.plan import Plan

MODEL, PREFIX, BATCH = "google-t5/t5-small", "translate English to German: ", 32
Seconds = dict[str, list[float]]


def lines(multi30k: Path, name: str) -> list[str]:
    with gzip.open(multi30k / f"task1/raw/{name}.gz", "rt", encoding="utf-8") as file:
        return file.read().splitlines()


def load() -> tuple[Any, Any]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    return tokenizer, transformers.AutoModelForSeq2SeqLM.from_pretrained(MODEL)


def our_training(multi30k: Path, pairs: int, folder: Path) -> float:
    config = experiment.on_raw_multi30k(
        multi30k,
        data={"train": {"captions": {"rows": f"1-{pairs}"}}, "dev": {"rows": "1-2"}},
        cleaning=False,
        start=f"hf:{MODEL}",
        training={"epochs": 1, "batch_sentences": BATCH, "precision": "float32"},
        validation={"every": 10**6},
    )
    store = experiment.run(config, folder, "--until=train")
    return 60 * experiment.curve(store, Plan.load(store).runs[0], "train/minutes")[-1]


def their_training(pairs: list[tuple[str, str]], sampling: str, folder: Path) -> float:
    tokenizer, model = load()
    settings = transformers.Seq2SeqTrainingArguments(
        str(folder),
        per_device_train_batch_size=BATCH,
        num_train_epochs=1,
        learning_rate=5e-4,
        train_sampling_strategy=sampling,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    trainer = transformers.Seq2SeqTrainer(
        model,
        settings,
        train_dataset=[tokenizer(PREFIX + source, text_target=target) for source, target in pairs],
        data_collator=transformers.DataCollatorForSeq2Seq(tokenizer, model),
    )
    return trainer.train().metrics["train_runtime"]


def their_translation(tokenizer: Any, model: Any, sources: list[str]) -> list[str]:
    """In batches of 64 sorted sentences, so that little is padding."""
    order, found = sorted(range(len(sources)), key=lambda i: len(sources[i])), dict[int, str]()
    for start in range(0, len(order), 64):
        batch = order[start : start + 64]
        inputs = tokenizer([PREFIX + sources[i] for i in batch], padding=True, return_tensors="pt")
        ids = model.generate(**inputs, max_new_tokens=128, num_beams=1)
        found |= dict(
            zip(batch, tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True)
        )
    return [found[i] for i in range(len(sources))]


def time_training(multi30k: Path, folder: Path, count: int, rounds: int) -> Seconds:
    pairs = [*zip(lines(multi30k, "train.en"), lines(multi30k, "train.de"), strict=True)][:count]
    seconds = defaultdict(list)
    for turn in range(rounds):
        seconds["nmt's training"].append(our_training(multi30k, count, folder / str(turn)))
        for sampling in ("random", "group_by_length"):
            taken = their_training(pairs, sampling, folder / "theirs")
            seconds[f"Seq2SeqTrainer, {sampling}"].append(taken)
    return seconds


def time_search(multi30k: Path, folder: Path, rounds: int) -> Seconds:
    config = experiment.on_raw_multi30k(multi30k, pretrained=f"hf:{MODEL}")
    store = experiment.run(config, folder / "untuned", "--until=configure")
    ours = Translator(next(store.root.glob("configure/*/model")), method="greedy")
    sources, references = lines(multi30k, "val.en"), lines(multi30k, "val.de")
    sides: dict[str, Any] = {
        "nmt's search": ours.translate,
        "generate": partial(their_translation, *load()),
    }
    seconds, outputs = defaultdict(list), {}
    for _ in range(rounds):
        for name, translate in sides.items():
            began, outputs[name] = time.monotonic(), translate(sources)
            seconds[name].append(time.monotonic() - began)
    for name, output in outputs.items():
        print(f"{name}: {sacrebleu.corpus_bleu(output, [references]).score:.2f} BLEU")
    print(f"{sum(map(str.__eq__, *outputs.values()))} of {len(sources)} lines are the same.")
    return seconds


def main() -> None:
    parser, parts = options.on_multi30k(__doc__), ["training", "search"]
    parser.add_argument("folder", type=options.new_folder, help="for the experiments")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--pairs", type=int, default=640)
    parser.add_argument("--rounds", type=int, default=2)
    given, seconds = parser.parse_args(), Seconds()
    torch.set_num_threads(CORES)
    if "training" in given.parts:
        seconds |= time_training(given.multi30k, given.folder, given.pairs, given.rounds)
    if "search" in given.parts:
        seconds |= time_search(given.multi30k, given.folder, given.rounds)
    for name, times in seconds.items():
        print(f"{name}: {fmean(times):.1f} s ({', '.join(f'{t:.1f}' for t in times)})")


if __name__ == "__main__":
    main()
