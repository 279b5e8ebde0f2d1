"""Plans the jobs that score one translation of a dev or test set."""

from pathlib import Path

from nmt.errors import UserError
from nmt.plan.arguments.base import EvaluationText
from nmt.plan.arguments.evaluation import GlossaryFile, Score
from nmt.plan.arguments.outside import Comet, FetchComet, Measure
from nmt.plan.blueprint import Planning
from nmt.settings.decoding import COMET, COMET_MODEL, Scoring
from nmt.settings.public import COMET_FILES, hub_name


def plan_score(
    planning: Planning,
    name: str,
    translation: Path,
    test_set: EvaluationText,
    scoring: Scoring,
    glossary: GlossaryFile | None,
    overlap: Path | None = None,
) -> Path:
    """Add the `score` job for a translation, and return its result.

    COMET and each metric command get a job of their own, since they may need a GPU.
    """
    jobs, rejoin, measured = planning.jobs, bool(scoring.rejoin), {}
    if COMET in scoring.metrics:
        model = _comet_model(planning, scoring.comet_model or COMET_MODEL)
        measured[COMET] = jobs.add(
            name, Comet(model=model, translation=translation, test_set=test_set, rejoin=rejoin)
        )
    for metric, command in (scoring.commands or {}).items():
        given = Measure(
            metric=metric,
            command=command,
            translation=translation,
            test_set=test_set,
            rejoin=rejoin,
            folder=planning.experiment.folder,
        )
        extra_key = planning.files_named_by(command)
        measured[metric] = jobs.add(f"{name}.{metric}", given, extra_key=extra_key)
    score = Score(
        translation=translation,
        test_set=test_set,
        scoring=scoring.without_programs(),
        overlap=overlap,
        measured=measured,
        glossary=glossary,
    )
    return jobs.add(name, score)


def _comet_model(planning: Planning, model: str) -> Path:
    if hub := hub_name(model):
        return planning.jobs.add(COMET, FetchComet(hub=hub))
    folder = planning.experiment.folder / Path(model).expanduser()
    if missing := [name for name in COMET_FILES if not (folder / name).is_file()]:
        raise UserError(
            f"`scoring.comet_model`: there is no file {folder / missing[0]}. Give a COMET model's "
            "folder, or a model on Hugging Face's hub as `hf:owner/name`."
        )
    return planning.jobs.add(COMET, FetchComet(files=planning.files_in(folder, COMET_FILES)))
