"""Public models on Multi30k: `python -m benchmarks.public_models MULTI30K DIR`.

`t5` compares t5-small as it is and fine-tuned on 2,000 pairs, a model from scratch on those pairs,
and a student of the fine-tuned model. `llm` tunes a language model with LoRA on 1,000 pairs. With
`--kill`, it is then tuned again with a `kill -9` on the way, which must give the same weights.
"""

import gzip
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks import experiment, options
from nmt.corpus.files import sha256_of
from nmt.plan.store import Store

T5, LLM = "hf:google-t5/t5-small", "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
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
            "scratch": {},
            "public": {"pretrained": T5},
            "tuned": {"start": T5},
            "student": {"methods": {"distillation": teaching}, "training": {"epochs": 12}},
        },
    )
    return experiment.run(config, folder)


def llm_config(multi30k: Path, dev_lines: int) -> dict[str, Any]:
    return experiment.on_raw_multi30k(
        multi30k,
        data={"train": {"captions": {"rows": "1-1000"}}, "dev": {"rows": f"1-{dev_lines}"}},
        decoding=GREEDY,
        systems={
            "untuned": {"pretrained": LLM},
            "lora": {"start": LLM, "lora": True, "training": {"epochs": 1}}
            | {"checkpoints": {"save_every": 5}},
        },
    )


def resumes_exactly(config: dict[str, Any], unbroken: Store, folder: Path) -> bool:
    process, store = experiment.start(config, folder, "--until=train"), Store(folder / "results")
    while not any(store.root.glob("state/*/*/checkpoint.10.pt")) and process.poll() is None:
        time.sleep(0.5)
    for member in [root := psutil.Process(process.pid), *root.children(recursive=True)]:
        member.kill()
    process.wait()
    experiment.run(config, folder, "--until=train")
    one, other = (next(s.root.glob("train/*/trained.safetensors")) for s in (unbroken, store))
    return "Going on from step" in (folder / "log").read_text() and sha256_of(one) == sha256_of(
        other
    )


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("folder", type=Path, help="for the experiments")
    parser.add_argument("--parts", nargs="+", choices=["t5", "llm"], default=["t5", "llm"])
    parser.add_argument("--further", type=int, default=6000, help="English lines for the student")
    parser.add_argument("--dev-lines", type=int, default=200, help="for the language model")
    parser.add_argument("--kill", action="store_true", help="test the language model's resumption")
    given = parser.parse_args()
    folder = given.folder.absolute()

    def show(store: Store) -> None:
        for (system, test_set), score in experiment.bleu(store).items():
            print(f"{system} on {test_set}: {score:.2f} BLEU", flush=True)

    if "t5" in given.parts:
        show(t5(given.multi30k, folder / "t5", given.further))
    if "llm" in given.parts:
        config = llm_config(given.multi30k, given.dev_lines)
        show(store := experiment.run(config, folder / "llm"))
        if given.kill:
            print(
                "The same weights after a kill:", resumes_exactly(config, store, folder / "killed")
            )


if __name__ == "__main__":
    main()
