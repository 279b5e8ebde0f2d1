"""One job of a check. A rule runs `python -m nmt.check.job STAGE KEY` in place of its stage."""

import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from nmt import slurm
from nmt.check.findings import Board, Status, Topic
from nmt.check.measuring import post_measurements, shortened
from nmt.plan.jobs import Job
from nmt.plan.plan import Plan
from nmt.plan.store import Store
from nmt.stages.__main__ import parse_arguments
from nmt.storage import remove
from nmt.tracking.journal import Journal
from nmt.training.outcome import DESCRIPTION
from nmt.training.spec import TrainingSpec

NETWORK_ADVICE = (
    "Nodes must be able to reach each other by host name. If the names resolve to the wrong "
    "network, set GLOO_SOCKET_IFNAME and NCCL_SOCKET_IFNAME to the right interface."
)
MEMORY_ADVICE = "Raise `mem_mb` in the profile, or lower `training.micro_batch_tokens`."
FILES_ADVICE = "Put the output folder and nmt's environment on a file system that all nodes share."


@dataclass(frozen=True)
class Probes:
    job: Job
    board: Board
    threads: int
    allocation: slurm.Allocation | None

    def run(self) -> None:
        """Run the probes in order, and stop at a failure, since each needs the earlier ones."""
        probes = {Topic.FILES: self._probe_nodes}
        if self.job.arguments.get("trial"):
            probes |= {Topic.WORKERS: self._probe_exchange, Topic.TRAINING: self._probe_training}
        if self.allocation and self.job.stage == "train":
            probes[Topic.REQUEUE] = self._probe_requeueing
        for topic, probe in probes.items():
            self.board.begin(topic)
            probe()
            if self.board.has_failed():
                break
        self.board.finish()

    def _probe_nodes(self) -> None:
        flags = ["--submitted"] if self.allocation else []
        if not self._on_every_node("nmt.check.node", self.job.key, *flags):
            self._fail(Topic.FILES, f"The job could not run on every node. {FILES_ADVICE}")

    def _probe_exchange(self) -> None:
        if not self._on_every_node(
            "nmt.check.exchange", "launch", *self._worker_arguments("exchange")
        ):
            self._fail(Topic.WORKERS, f"The workers could not sum a tensor. {NETWORK_ADVICE}")

    def _probe_training(self) -> None:
        self._on_every_node("nmt.training.node", *self._worker_arguments("training"))
        folder, name = self._folder("training"), self.job.arguments["trial"]["name"]
        records = Journal(folder / "journal.jsonl").read()
        if (folder / DESCRIPTION).exists():
            post_measurements(self.board, name, records)
            return
        killed = f"A training process was killed, perhaps for lack of memory. {MEMORY_ADVICE}"
        cause = next((r["text"] for r in records if r["kind"] == "failure"), killed)
        self.board.post(Status.FAILED, Topic.TRAINING, cause, name)

    def _probe_requeueing(self) -> None:
        """Test whether a job can requeue itself, as a training does at its time limit.

        If Slurm agrees, it ends this process, so the success is reported by `Watch`.
        """
        assert self.allocation
        if slurm.requeue(self.allocation.job_id):
            time.sleep(600)
        text = (
            "Slurm does not let a job requeue itself, so a training uses up one of the `retries` "
            "each time it reaches its time limit. In the profile, check that `slurm-requeue` is "
            "true, or raise `retries` or the `runtime` of `train` to cover a whole training."
        )
        self.board.post(Status.WARNING, Topic.REQUEUE, text)

    def _worker_arguments(self, name: str) -> tuple[Path, int, int]:
        """Write the trial's spec into a new folder. Return the arguments that start its workers."""
        import torch  # imported here, since the jobs of other rules do not need it

        arguments, folder = self.job.arguments["trial"]["arguments"], self._folder(name)
        on_gpu = arguments["training"]["device"] != "cpu" and torch.cuda.is_available()
        remove(folder)
        folder.mkdir(parents=True)
        spec = TrainingSpec(
            **shortened(arguments, on_gpu),
            output=folder,
            state=folder / "state" / "trial",
            journal=folder / "journal.jsonl",
        )
        (folder / "spec.json").write_text(spec.model_dump_json(indent=1), "utf-8")
        return folder / "spec.json", self.threads, self.allocation.nodes if self.allocation else 1

    def _folder(self, name: str) -> Path:
        return self.board.store.draft(self.job.key) / name

    def _on_every_node(self, module: str, *arguments: object) -> bool:
        command = [sys.executable, "-m", module, *map(str, arguments)]
        # Only `train` needs srun here. Snakemake's Slurm plugin already runs other rules with it.
        if self.allocation and self.job.stage == "train":
            command = self.allocation.on_every_node(command, self.threads)
        return subprocess.run(command, check=False).returncode == 0

    def _fail(self, topic: Topic, text: str) -> None:
        self.board.post(Status.FAILED, topic, text, self.job.stage)


def main() -> None:
    given, store = parse_arguments(), Store(Path())
    job = Plan.load(store).jobs[given.key]
    if not (board := Board(store, job.stage)).is_finished():
        allocation = slurm.Allocation.current() if given.submitted else None
        Probes(job, board, given.threads, allocation).run()


if __name__ == "__main__":
    main()
