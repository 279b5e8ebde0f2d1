"""Plans the trial training: which of the experiment's models to train, and on what data."""

from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nmt.check import stand_in
from nmt.check.findings import Board, Status, Topic
from nmt.check.sizing import ASSUMED_PAIRS, CorpusSize, estimate_aligned, estimate_size
from nmt.data.binarized import read_binarized
from nmt.driver.dag import Dag
from nmt.errors import UserError
from nmt.plan.arguments.training import Train
from nmt.plan.jobs import Job, result_of
from nmt.plan.store import Store
from nmt.settings.loading import merge
from nmt.settings.model import Model
from nmt.settings.training import Training
from nmt.settings.validation import Validation
from nmt.stages.__main__ import run_job
from nmt.storage import size_of
from nmt.text.pipeline import TextPipeline
from nmt.tracking.journal import Journal
from nmt.training.setup.recipe import Recipe

# These stages only copy or convert a model that the user named, so the check runs them itself.
_QUICK_STAGES = ("adopt", "fetch", "configure", "inherit", "extend")
_STAND_IN = Path(".store/stand-in")


@dataclass(frozen=True)
class _Candidate:
    job: Job
    tokens: int
    """Number of target tokens in the non-synthetic corpora, which decides the `auto` settings."""
    estimates: list[CorpusSize]
    """The estimated size of each corpus. Empty if the corpora are prepared and were counted."""
    recipe: Recipe


class Trial:
    """Plans the trial in a scratch output folder, which links to the results that it reads."""

    def __init__(self, dag: Dag, board: Board) -> None:
        self._dag, self._board, self._scratch = dag, board, board.store
        self._estimates: dict[str, CorpusSize] = {}

    def plan(self) -> dict[str, Any] | None:
        """Choose the largest training that can start, and return its `name` and `arguments`.

        The arguments are fields of `TrainingSpec`. A training cannot start if it builds on a model
        that has yet to be trained. Return None if no training can start.
        """
        trainings = [job for job in self._dag.plan.jobs.values() if job.stage == "train"]
        candidates = [self._size(job) for job in trainings if self._can_start(job)]
        if not candidates:
            return None
        chosen = max(candidates, key=self._demand)
        arguments = self._with_data(chosen)
        self._describe(chosen, len(trainings))
        return {"name": chosen.job.name, "arguments": arguments}

    def _can_start(self, job: Job) -> bool:
        needed = _models_of(job)
        if job.arguments["teachers"]:  # the student needs its real vocabulary, to match theirs
            needed = [*needed, *job.arguments["teachers"], job.arguments["text"]]
        return all(self._provide(path) for path in needed)

    def _size(self, job: Job) -> _Candidate:
        given, first = job.arguments, job.given(Train).corpora[0]
        side = first.direction.arrange((0, 1), first.stored)[1]
        real = [corpus["binarized"] for corpus in given["corpora"] if not corpus.get("synthetic")]
        shards, estimates = [shard for corpus in real for shard in corpus], []
        if all(map(self._provide, shards)):
            sides = [read_binarized(self._scratch.output / shard)[side] for shard in shards]
            tokens = sum(len(sentences.ids) + len(sentences) for sentences in sides)
        else:
            estimates = [self._estimate(corpus[0]) for corpus in real]
            method = stand_in.vocabulary_method(self._maker(given["text"]))
            tokens = stand_in.estimate_tokens(estimates, method, side)
        if not tokens:
            raise UserError(
                f"{job.name} has no training pairs. Run `nmt inspect` on its corpora to see why."
            )
        settings = Model(**given["model"]), Training(**given["training"]), Validation()
        recipe = Recipe(tokens, tokens, *settings, rules=given["auto_rules"])
        return _Candidate(job, tokens, estimates, recipe)

    def _estimate(self, shard: str) -> CorpusSize:
        job, jobs, output = self._maker(shard), self._dag.plan.jobs, self._dag.store.output
        while job.stage not in ("read", "gather"):
            job = jobs[job.inputs[0]]  # a job's first input is its corpus
        if job.key not in self._estimates:
            self._estimates[job.key] = (
                estimate_size(job, output)
                if job.stage == "read"
                else estimate_aligned([jobs[key] for key in job.inputs], output)
            )
        return self._estimates[job.key]

    def _demand(self, candidate: _Candidate) -> tuple[int, int, int]:
        """A sort key for trainings: rough number of parameters, batch size, number of methods."""
        shape, job = candidate.recipe.architecture, candidate.job
        parameters = 14 * (shape["encoder_layers"] + shape["decoder_layers"]) * shape["width"] ** 2
        if models := _models_of(job):
            files = (self._scratch.output / folder for folder in models)
            parameters = sum(map(size_of, files)) // 4
        methods = sum(map(bool, job.arguments["methods"].values()))
        return parameters, candidate.recipe.caps.tokens or 0, methods

    def _with_data(self, candidate: _Candidate) -> dict[str, Any]:
        """The job's arguments, with stand-ins for the inputs that do not exist yet."""
        given, output = candidate.job.arguments, self._scratch.output
        text_job, changes = self._maker(given["text"]), dict[str, Any]()
        if not self._provide(given["text"]):
            changes = {"text": str(_STAND_IN / "text"), "augmentation": {}}
            pairs = sum(corpus.pairs for corpus in candidate.estimates)
            stand_in.write_vocabulary(output / changes["text"], text_job, pairs)
        text = TextPipeline.load(output / (given | changes)["text"])

        if candidate.estimates:
            corpora = [_plain(given["corpora"][0]) | {"binarized": [str(_STAND_IN / "pairs")]}]
            method = stand_in.vocabulary_method(text_job)
            stand_in.write_pairs(output / _STAND_IN / "pairs", candidate.estimates, method, text)
        else:
            ready = (c for c in given["corpora"] if all(map(self._provide, c["binarized"])))
            corpora = [*map(_plain, ready)]
        shards = corpora[0]["binarized"]
        stand_in.write_dev(output / _STAND_IN / "dev", output / shards[0], text)
        monolingual = {
            name: folders if all(map(self._provide, folders)) else shards
            for name, folders in given["monolingual"].items()
        }
        dev = {k: v for k, v in corpora[0].items() if k != "binarized"}
        dev["folder"] = str(_STAND_IN / "dev")
        changes |= {"corpora": corpora, "dev": [dev], "monolingual": monolingual}
        kept = {k: v for k, v in (given | changes).items() if k not in ("lineage", "monitored")}
        # Use the `auto` values of the real data, and not of the stand-in.
        for name, value in _choices(candidate).items():
            section, setting = name.split(".")
            kept = merge(kept, {section: {setting: value}})
        return kept

    def _describe(self, candidate: _Candidate, trainings: int) -> None:
        status, tokens = Status.OK, f"{candidate.tokens:,} target tokens"
        text = f"The trial uses the prepared data, which has {tokens}."
        if candidate.estimates:
            text = (
                f"The data is not prepared, so the trial uses random tokens. It assumes {tokens}, "
                "estimated from the files."
            )
        if any(corpus.is_assumed for corpus in candidate.estimates):
            status = Status.WARNING
            text = (
                f"The trial assumes {ASSUMED_PAIRS:,} pairs in each corpus that is not downloaded "
                "yet. For the real size, first run with `--until download`."
            )
        if choices := _choices(candidate):
            text += f" Automatic settings: {', '.join(f'{k}={v}' for k, v in choices.items())}."
        if trainings > 1:
            text += f" Of the {trainings} trainings, this is the largest that can start now."
        self._board.post(status, Topic.DATA, text, candidate.job.name)

    def _maker(self, path: str) -> Job:
        """The job that makes a path, which is `.store/STAGE/KEY` or lies below it."""
        return self._dag.plan.jobs[Path(path).parts[2]]

    def _provide(self, path: str) -> bool:
        """Make a job's result available in the scratch folder, if it exists or is quick to make.

        Return whether that succeeded.
        """
        job = self._maker(path)
        ours = self._scratch.output / result_of(job)
        if ours.exists():
            return True
        if self._dag.is_finished(job) and not self._dag.survey.problem(job):
            ours.parent.mkdir(exist_ok=True)
            ours.symlink_to(self._dag.store.result(job.stage, job.key))
            return True
        inputs = (str(result_of(self._dag.plan.jobs[key])) for key in job.inputs)
        if job.stage not in _QUICK_STAGES or not all(map(self._provide, inputs)):
            return False
        with chdir(self._scratch.output):
            if run_job(job, Store(Path()), threads=1, submitted=False):
                return True
        raise UserError(Journal(self._scratch.journal(job.key)).read()[-1]["text"])


def _plain(corpus: dict[str, Any]) -> dict[str, Any]:
    """A training corpus's arguments, reduced to its data and direction, without any weighting."""
    return {name: corpus[name] for name in ("binarized", "stored", "direction")}


def _models_of(training: Job) -> list[str]:
    """The folders of the models whose weights a training starts from."""
    given = training.arguments
    return [
        model["folder"] for model in [given.get("start"), *(given.get("members") or ())] if model
    ]


def _choices(candidate: _Candidate) -> dict[str, Any]:
    """The values of the `auto` settings that bear on memory and speed."""
    names = ["training.batch_tokens"]
    if not _models_of(candidate.job):
        names.insert(0, "model.preset")
    choices = candidate.recipe.choices
    return {name: choices[name].value for name in names if name in choices}
