"""A model folder's README: what it was trained on and how, and how good it is."""

from typing import Any

from nmt.plan.plan import Run
from nmt.report.tables import as_markdown, markdown_table
from nmt.scoring.table import SELECTED, ScoreRow


def model_card(
    run: Run, settings: dict[str, Any], scores: list[ScoreRow], versions: dict[str, str]
) -> str:
    scored = (row for row in scores if row["checkpoint"] == SELECTED)
    sections: dict[str, list[Any]] = {
        "Scores": [("Set", "Metric", "Score", "Signature")]
        + [(r["test_set"], r["metric"], f"{r['score']:.2f}", r["signature"]) for r in scored],
        "Data": [("File", "SHA-256"), *run.checksums.items()],
        "Settings": [("Setting", "Value"), *settings.items()],
        "Versions": [("Package", "Version"), *versions.items()],
    }
    head = [
        f"# {as_markdown(run.system)}",
        f"A translation model made by nmt, with seed {run.seed}. It was selected on dev, so the "
        "other sets are the fairer measure. It knows only the kind of text that it was trained on.",
        "```sh\nnmt translate THIS_FOLDER < input.txt\n```",
    ]
    tables = (f"## {name}\n\n{markdown_table(rows)}" for name, rows in sections.items())
    return "\n\n".join([*head, *tables]) + "\n"
