"""The memory of a training worker and of `write_binarized`, as the corpus grows. Linux only.

Each case runs in a fresh process, on 1 and on 10 million pairs, and the line through those two
figures is extended to a billion. Both sizes have computed passes, as a billion has.

A figure is the peak of the process's private memory (`RssAnon`), with Python, torch and a small
model included. Pages of the mapped corpus are left out: a node's workers share them, and the kernel
drops them when it needs room. The page tables of those mappings are private, so they are added, as
if the worker had read every page: 8 bytes for each 4 kB of the files.
"""

import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import repeat
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks.corpus import EN_DE, Prepared, as_dev, generate
from nmt.data.binarized import write_binarized, write_weights
from nmt.hardware import tune_process
from nmt.tracking.journal import Journal
from nmt.training.distributed.workers import Workers
from nmt.training.run import assemble
from nmt.training.setup.assembly import Assembly
from nmt.training.setup.origins import Origin
from nmt.training.spec import TrainingSpec

SIZES = 10**6, 10**7
_SHARD = 125_000  # pairs
_MONOLINGUAL = {"monolingual": "text", "ratio": 0.9}
CASES: dict[str, dict[str, Any]] = {
    "shuffled": {},
    "as written": {"training": {"shuffle": False}},
    "length curriculum": {"methods": {"curriculum": {"by": "length", "epochs": 2}}},
    "complexity curriculum": {"methods": {"curriculum": "complexity"}},
    "eight streams": {
        "methods": {
            "online_backtranslation": _MONOLINGUAL,
            "denoising": _MONOLINGUAL | {"parallel": True},
        }
    },
}


def measure(folder: Path) -> dict[str, float]:
    data = generate(folder, _SHARD)
    write_weights(data.binarized, repeat(0.5, _SHARD))
    shards = [shutil.copytree(data.binarized, folder / str(i)) for i in range(SIZES[1] // _SHARD)]
    tables = sum(file.stat().st_size for file in data.binarized.iterdir()) / _SHARD / 512

    figures: dict[str, float] = {}
    for name, case in CASES.items():
        specs = [_spec(data, shards[: size // _SHARD], case) for size in SIZES]
        peaks = [_peak_bytes(partial(_read_windows, spec)) for spec in specs]
        figures |= _figures(f"worker, {name}", peaks, tables)
    peaks = [_peak_bytes(partial(_write, folder, size)) for size in SIZES]
    figures |= _figures("write_binarized", peaks, 0)
    spec = _spec(data, shards, {})
    return figures | {"worker, shuffled: CPU µs a pair at 10 million": _time_of_a_pair(spec)}


def _figures(name: str, peaks: list[int], page_tables_per_pair: float) -> dict[str, float]:
    small, large = (peak + n * page_tables_per_pair for peak, n in zip(peaks, SIZES, strict=True))
    per_pair = max(page_tables_per_pair, (large - small) / (SIZES[1] - SIZES[0]))
    return {
        f"{name}: MB at 1 million pairs": small / 1e6,
        f"{name}: MB at 10 million pairs": large / 1e6,
        f"{name}: GB at a billion pairs": (large + per_pair * (1e9 - SIZES[1])) / 1e9,
    }


def _spec(data: Prepared, shards: list[Path], case: dict[str, Any]) -> TrainingSpec:
    """Corpora that are repeated, sampled up and sampled down, with weights and overlong pairs."""
    quarter = len(shards) // 4
    corpora = [
        {"binarized": shards[:quarter], "repeat": 2, "weight": 2},
        {"binarized": shards[quarter : 2 * quarter], "share": 0.4},
        {"binarized": shards[2 * quarter :], "share": 0.3},
    ]
    methods, sides = ("denoising", "online_backtranslation"), ("source", "target")
    settings = {
        "corpora": [corpus | {"stored": EN_DE, "direction": EN_DE} for corpus in corpora],
        "dev": as_dev(data.dev),
        "monolingual": {f"{method}.{side}": shards for method in methods for side in sides},
        "model": {"encoder_layers": 1, "decoder_layers": 1, "width": 16, "feed_forward": 16},
        "training": {"max_length": 80, "batch_tokens": 32768} | case.get("training", {}),
        "methods": case.get("methods", {}),
    }
    unused = dict.fromkeys(("output", "state", "journal"), data.text.parent / "unused")
    return TrainingSpec.model_validate({"text": data.text, **settings, **unused})


def _assemble(spec: TrainingSpec) -> Assembly:
    return assemble(spec, Origin.of(spec), Workers(), Journal(None))


def _read_windows(spec: TrainingSpec) -> None:
    """Go through several windows of every stream, in the first pass and in a later one."""
    parts = _assemble(spec)
    streams = [task.stream for task in parts.tasks.values()]
    later = 1
    if spec.methods.curriculum and spec.methods.curriculum.by == "complexity":
        later = (len(parts.data.mixture) // 200).bit_length() - 1  # its largest partial pass
    for number in (0, later):
        for stream in streams:
            stream.load_state_dict(stream.state_dict() | {"position": [number, 0, 0, 0]})
        while streams[0].seen < 600_000 and streams[0].state_dict()["position"][0] == number:
            for stream in streams:
                for _ in range(20):
                    stream.advance()
            parts.parallel_pairs.examples(0, 1)


def _write(folder: Path, pairs: int) -> None:
    write_binarized(folder, repeat(([5], [6]), pairs), 8)
    write_weights(folder, repeat(0.5, pairs))


def _time_of_a_pair(spec: TrainingSpec) -> float:
    """Microseconds that a lone worker takes to order and fetch a pair."""
    stream = _assemble(spec).parallel_pairs
    began = time.process_time()
    while stream.seen < 1_000_000:
        stream.examples(0, 1)
        stream.advance()
    return (time.process_time() - began) / stream.seen * 1e6


def _peak_bytes(work: Callable[[], None]) -> int:
    context = get_context("forkserver")  # which has imported this module, and done nothing else
    context.set_forkserver_preload([__name__])
    with ProcessPoolExecutor(1, context) as process:
        return process.submit(_watch, work).result()


def _watch(work: Callable[[], None]) -> int:
    """A worker's allocator keeps what is freed, so a peak between two readings is not missed."""
    tune_process(1)
    readings, done = [], threading.Event()

    def read() -> None:
        status = Path("/proc/self/status").read_text()
        readings.append(1024 * int(status.partition("RssAnon:")[2].split()[0]))

    def keep_reading() -> None:
        while not done.wait(0.02):
            read()

    threading.Thread(target=keep_reading, daemon=True).start()
    work()
    done.set()
    read()
    return max(readings)
