"""Works out which results in the store are usable, and so which jobs have to run.

A result is unusable if it is *missing*, *damaged* (a file's size differs from that in the receipt)
or *outdated* (something that it was made from has since been rerun and came out differently). Its
job runs again only if another job that has to run needs the result. A result is *superseded* if an
earlier revision of its stage made it, and is then always made again.
"""

from collections.abc import Callable
from functools import cache, cached_property

from nmt.errors import UserError, listing
from nmt.plan.arguments import STAGES
from nmt.plan.damage import faults_in
from nmt.plan.jobs import RECEIPT, Job
from nmt.plan.plan import Plan
from nmt.plan.published import Published
from nmt.plan.receipts import InputDigests, Receipt, wrong_sizes
from nmt.plan.store import Store

# Maps (reading stage, stage that made the result) to a test of whether the reader needs a file.
# Damage to other files is ignored for that reader, because repeating a training is too costly.
_FILES_READ: dict[tuple[str, str], Callable[[str], bool]] = {
    ("publish", "train"): lambda name: name.startswith("validations/"),
    ("average", "train"): lambda name: name != "state.pt" and not name.startswith("validations/"),
}
_SUPERSEDED = (
    "an upgrade has revised this stage. If its result is the same, later jobs do not rerun"
)


def _may_differ(source: Job, reader: Job) -> bool:
    """Whether rerunning `source` may change its result, so that `reader` must be checked again.

    A GPU does not repeat a training exactly, so every reader of a training is checked. Decoding
    nearly always repeats exactly, so after it only the cheap stages are checked.
    """
    is_cheap = reader.stage in ("export", "translate", "measure", "comet", "score")
    return source.stage == "train" or (
        source.stage in ("select", "export", "translate", "call", "measure", "comet") and is_cheap
    )


class Survey:
    """A read-only snapshot of the results of the job `goal` and of all that it depends on."""

    def __init__(self, plan: Plan, store: Store, goal: Job) -> None:
        self._plan, self._store, self._goal = plan, store, goal
        self.receipt = cache(self._receipt)
        self.marker = cache(self._marker)
        self._faults = cache(self._find_faults)

    def needs(self, job: Job) -> list[Job]:
        """The jobs whose results this job reads. `publish` also reads the inputs of the scores."""
        jobs, keys = self._plan.jobs, list(job.inputs)
        # Downloads are not in the key, so they are listed in `after` and not in `inputs`.
        if job.stage in ("read", "align"):
            keys += job.after
        if job.stage == "publish":
            scores = (jobs[key] for key in job.inputs if jobs[key].stage == "score")
            keys += [key for score in scores for key in score.inputs]
        return [jobs[key] for key in dict.fromkeys(keys)]

    def problem(self, job: Job, reader: Job | None = None) -> str | None:
        """Why this job's result is unusable, or None if it is usable.

        With a `reader`, only the files that the reader needs are checked.
        """
        if self.receipt(job.key) is None:
            return f"{RECEIPT} is damaged or missing" if self.marker(job.key) else "it is missing"
        if changed := self._outdated.get(job.key):
            return (
                f"it was made from an earlier result of {changed.stage} {changed.name}, which has "
                "been made again since"
            )
        is_read = _FILES_READ.get((reader.stage if reader else "", job.stage), lambda _: True)
        faults = self._faults(job.key)
        fault = next((f"{name} {faults[name]}" for name in faults if is_read(name)), None)
        return fault or (_SUPERSEDED if self._is_superseded(job) else None)

    def is_stale(self, job: Job) -> bool:
        """Whether the job's result is undamaged, but outdated or superseded."""
        is_old = job.key in self._outdated or self._is_superseded(job)
        return is_old and self.receipt(job.key) is not None and not self._faults(job.key)

    def check_needs(self, job: Job) -> InputDigests:
        """Raise an error if a result that the job needs is unusable. Return its inputs' digests."""
        for other in self.needs(job):
            if problem := self.problem(other, job):
                raise UserError(
                    f"The result of {other.stage} {other.name} cannot be used: {problem}. Run the "
                    "same command again to rebuild it."
                )
        return {key: self._digest(key) for key in job.inputs}

    def have_inputs_changed(self, job: Job, then: InputDigests) -> bool:
        """Whether the job's inputs have changed since they had the digests in `then`.

        If `then` is empty, the digests in the receipt of the job's result are used instead.
        """
        if not then:
            return job.key in self._outdated or any(map(self._is_corrected, job.inputs))
        return any(self._has_changed(key, then.get(key), job) for key in job.inputs if key in then)

    def due(self, publish_again: bool = False) -> dict[str, str | None]:
        """The keys of the jobs that must run in order to publish the plan, inputs first.

        Each key maps to the reason for running a finished job again, or to None if there is no
        reason to show, as for a new job.
        """
        publish, reasons = self._goal, dict[str, str | None]()
        if problem := self.problem(publish):
            reasons[publish.key] = problem
        elif lost := Published.read(self._store).lost():
            reasons[publish.key] = f"it restores {listing(lost, 3)}"
        elif publish_again or not self.marker(publish.key):
            reasons[publish.key] = None
        reasons |= {job.key: self.problem(job) for job in self._jobs if self._is_superseded(job)}
        unmarked, waiting = set[str](), [self._plan.jobs[key] for key in reasons]
        while waiting:
            reader = waiting.pop()
            for job in self.needs(reader):
                if job.key not in reasons and (problem := self.problem(job, reader)):
                    reasons[job.key] = problem
                    waiting.append(job)
                elif not self.marker(job.key):
                    unmarked.add(job.key)  # its job will only write the marker
            if not waiting:
                followers = self._followers(reasons)
                waiting = [self._plan.jobs[key] for key in followers if key not in reasons]
                reasons = followers | reasons
        keys = (key for key in self._plan.jobs if key in reasons or key in unmarked)
        return {key: reasons.get(key) if self.marker(key) else None for key in keys}

    def _followers(self, due: dict[str, str | None]) -> dict[str, str | None]:
        """The jobs to run because a due job upstream may give a different result, with the reason.

        Each of them keeps its stored result if its inputs turn out to be unchanged.
        """
        followers: dict[str, str | None] = {}
        for job in self._jobs:
            for key in job.inputs:
                if key in followers:
                    followers[job.key] = followers[key]
                elif key in due and (
                    _may_differ(source := self._plan.jobs[key], job) or self._is_superseded(source)
                ):
                    followers[job.key] = f"it follows {source.stage} {source.name}"
        return followers

    @cached_property
    def _jobs(self) -> list[Job]:
        """The goal and all the jobs that it depends on, each after its inputs."""
        upstream = self._plan.upstream([self._goal.key])
        return [job for key, job in self._plan.jobs.items() if key in upstream]

    @cached_property
    def _outdated(self) -> dict[str, Job]:
        """For the key of each outdated result, the upstream job whose result has changed."""
        outdated: dict[str, Job] = {}
        for job in self._jobs:
            receipt = self.receipt(job.key)
            # A receipt from the first release has no digests. That release also had no
            # `cross_entropy` stage, so such inputs are not compared.
            old = (key for key in job.inputs if self._plan.jobs[key].stage != "cross_entropy")
            then = receipt and (receipt.made_from if receipt.digest else dict.fromkeys(old))
            for key in job.inputs:
                if key in outdated:
                    outdated[job.key] = outdated[key]
                elif then and key in then and self._has_changed(key, then[key], job):
                    outdated[job.key] = self._plan.jobs[key]
        return outdated

    def _has_changed(self, key: str, then: str | None, reader: Job) -> bool:
        """Whether the input `key` of `reader` has changed since it had the digest `then`.

        If `then` is None but the input has a digest, the first release made the input and it has
        been rerun since, so there is nothing to compare. It counts as changed if a rerun vocabulary
        or model may have affected it, or if its receipt has `is_corrected`. Otherwise it was made
        from text alone, and is assumed to be the same.
        """
        if not (now := self._digest(key)):
            return False
        if then:
            return then != now
        is_from_a_model = key in self._after_new_models or _may_differ(self._plan.jobs[key], reader)
        return is_from_a_model or self._is_corrected(key)

    def _is_superseded(self, job: Job) -> bool:
        receipt = self.receipt(job.key)
        return receipt is not None and receipt.revision < STAGES[job.stage].revision

    def _is_corrected(self, key: str) -> bool:
        receipt = self.receipt(key)
        return receipt is not None and receipt.is_corrected

    @cached_property
    def _after_new_models(self) -> set[str]:
        """The keys of the `subwords` and `train` jobs that have run since the first release, and so
        have digests, and the keys of all jobs downstream of them."""
        models = (job.key for job in self._jobs if job.stage in ("subwords", "train"))
        return {job.key for job in self._plan.downstream(filter(self._digest, models))}

    def _digest(self, key: str) -> str | None:
        receipt = self.receipt(key)
        return receipt.digest if receipt else None

    def _receipt(self, key: str) -> Receipt | None:
        return Receipt.read(self._store.result(self._plan.jobs[key].stage, key))

    def _marker(self, key: str) -> str | None:
        """The name of the empty file in a result that shows Snakemake that the job is done."""
        result = self._store.result(self._plan.jobs[key].stage, key)
        return next((file.name for file in result.glob("*.done")), None)

    def _find_faults(self, key: str) -> dict[str, str]:
        stage, receipt = self._plan.jobs[key].stage, self.receipt(key)
        result = self._store.result(stage, key)
        if receipt and receipt.sizes is not None:
            return wrong_sizes(result, receipt.sizes)
        return faults_in(result, stage)
