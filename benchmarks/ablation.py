"""`compact` without each of its parts: `python -m benchmarks.ablation MULTI30K DIR`."""

from pathlib import Path
from typing import Any

from benchmarks import experiment, options

_UNGATED = {"gated": False, "feed_forward": 264}  # as many parameters as the gated blocks have
SYSTEMS: dict[str, dict[str, Any]] = {
    "baseline": {},
    "no_rotary": {"model": {"rotary": False}},
    "no_query_key_norm": {"model": {"query_key_norm": False}},
    "no_gate": {"model": _UNGATED},
    "slow_embeddings": {"training": {"embedding_rate": 0.6}},
    "none_of_them": {
        "model": {"rotary": False, "query_key_norm": False, **_UNGATED},
        "training": {"embedding_rate": 0.6},
    },
}


def main() -> None:
    parser = options.on_multi30k(__doc__)
    parser.add_argument("folder", type=Path, help="for the experiment")
    parser.add_argument("--epochs", type=float, default=2, help="of each training")
    given = parser.parse_args()

    config = experiment.on_raw_multi30k(
        given.multi30k,
        methods={"sampled_softmax": True},
        model={"preset": "compact", "dropout": 0},
        training={
            "epochs": given.epochs,
            "batch_tokens": 1024,
            "warmup_steps": 40,
            "embedding_rate": 3,
        },
        validation={"every": "off"},
        systems=SYSTEMS,
    )
    bleu = experiment.bleu(experiment.run(config, given.folder, *experiment.SIDE_BY_SIDE))
    for system in SYSTEMS:
        score = bleu[system, "dev"]
        print(f"{system:18} {score:.1f} BLEU on dev ({score - bleu['baseline', 'dev']:+.1f})")


if __name__ == "__main__":
    main()
