"""Public models on Multi30k: `python -m benchmarks.public_models MULTI30K DIR`.

`t5` compares t5-small as it is and fine-tuned on 2,000 pairs, a model from scratch on those pairs,
and a student of the fine-tuned model. `llm` tunes a language model with LoRA on 1,000 pairs. `kill`
checks that such a training resumes exactly.
"""

import gzip
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks import experiment, options
from nmt.corpus.files import sha256_of
from nmt.plan.store import Store
from nmt.settings.loading import merge

T5, LLM = "hf:google-t5/t5-small", "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
PARTS = ["t5", "llm", "kill"]
SMALL = {"preset": "tiny", "encoder_layers": 2, "decoder_layers": 2}
GREEDY = {"method": "greedy"}


def t5(multi30k: Path, folder: Path, further_lines: int) -> Store:
    with gzip.open(multi30k / "task1/raw/train.en.gz", "rt", encoding="utf-8") as file:
        further = file.readlines()[2000 : 2000 + further_lines]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "further.en").write_text("".join(further), "utf-8")
    teaching = {"teachers": "tuned", "level": "sequence", "beam": 1, "monolingual": "further"}
    config = experiment.on_raw_multi30k(
        multi30k,
        data={
            "train": {"captions": {"rows": "1-2000"}},
            "monolingual": {"further": {"source": str(folder / "further.en")}},
        },
        decoding=GREEDY,
        systems={
            "scratch": {"model": SMALL, "training": {"epochs": 40, "batch_tokens": 1024}},
            "public": {"pretrained": T5},
            "tuned": {"start": T5},
            "student": {"model": SMALL, "training": {"epochs": 10, "batch_tokens": 1024}}
            | {"methods": {"distillation": teaching}, "validation": {"every": "5 epochs"}},
        },
    )
    return experiment.run(config, folder, *experiment.SIDE_BY_SIDE)


def llm_config(multi30k: Path, dev_lines: int) -> dict[str, Any]:
    return experiment.on_raw_multi30k(
        multi30k,
        data={"train": {"captions": {"rows": "1-1000"}}, "dev": {"rows": f"1-{dev_lines}"}},
        decoding=GREEDY,
        systems={
            "untuned": {"pretrained": LLM},
            "lora": {
                "start": LLM,
                "lora": True,
                "training": {"epochs": 1},
                "validation": {"every": "1 epochs"},
            },
        },
    )


def resumes_exactly(multi30k: Path, folder: Path) -> bool:
    """Whether five steps give the same weights with a `kill -9` after the second."""
    short = {"untuned": None, "lora": {"training": {"steps": 5}, "checkpoints": {"save_every": 2}}}
    config = merge(llm_config(multi30k, dev_lines=2), {"systems": short})
    unbroken = experiment.run(config, folder / "unbroken", "--until=train")
    process = experiment.start(config, folder / "killed", "--until=train")
    while not any(folder.glob("killed/results/.store/state/*/*/checkpoint.2.pt")):
        if process.poll() is not None:
            raise SystemExit(f"The run ended early. See {folder / 'killed/log'}.")
        time.sleep(0.2)
    for member in [root := psutil.Process(process.pid), *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()
    resumed = experiment.run(config, folder / "killed", "--until=train")
    one, other = (next(s.root.glob("train/*/trained.safetensors")) for s in (unbroken, resumed))
    has_resumed = "Resuming from step 2" in (folder / "killed/log").read_text()
    return has_resumed and sha256_of(one) == sha256_of(other)


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("folder", type=Path, help="for the experiments")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--further", type=int, default=6000, help="English lines for the student")
    parser.add_argument("--dev-lines", type=int, default=200, help="for the language model")
    given = parser.parse_args()
    folder = given.folder.absolute()

    def show(store: Store) -> None:
        for (system, test_set), score in experiment.bleu(store).items():
            print(f"{system} on {test_set}: {score:.2f} BLEU", flush=True)

    if "t5" in given.parts:
        show(t5(given.multi30k, folder / "t5", given.further))
    if "llm" in given.parts:
        show(experiment.run(llm_config(given.multi30k, given.dev_lines), folder / "llm"))
    if "kill" in given.parts:
        print("The same weights after a kill:", resumes_exactly(given.multi30k, folder))


if __name__ == "__main__":
    main()
