"""A user's folder, and real Snakemake run on it."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

from nmt.corpus.toy import write_toy_corpus
from nmt.plan.store import Store
from nmt.settings.loading import merge
from nmt.tracking.journal import Journal

ROOT = Path(__file__).parents[1]
AWKWARD = """it's "größer" {x} $HOME 100%"""

BASELINE = {
    "name": "toy",
    "languages": {"source": "en", "target": "de"},
    "data": {
        "root": "my data",
        "train": {"toy": {"source": "train.en", "target": "train.de"}},
        "dev": {"source": "dev.en", "target": "dev.de"},
    },
    "subwords": {"size": 500},
    "model": {"encoder_layers": 1, "decoder_layers": 1, "width": 32, "feed_forward": 64},
    "training": {"steps": 120, "batch_tokens": 400, "learning_rate": 0.015, "device": "cpu"},
    "validation": {"every": 40},
}
TWO_SYSTEMS = merge(
    BASELINE,
    {
        "data": {
            "test": {
                "news": {"source": "test.en", "target": ["test.de", "dev.de"]},
                "blind": {"source": "mono.en"},
            },
            "monolingual": {"toy": {"target": "mono.de"}},
        },
        "systems": {
            "baseline": {},
            "backtranslated": {"backtranslation": {"monolingual": ["toy"], "shards": 2}},
        },
    },
)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill_everything(process):
    with suppress(psutil.NoSuchProcess):
        for member in [process := psutil.Process(process.pid), *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


def hear_ctrl_c():
    """A shell starts background jobs, perhaps these tests, with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def with_node_local_flock():
    """An environment in which every `flock` succeeds, and each process is on a node of its own."""
    folder = ROOT / "tests/cluster/node_local_flock"
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])}


class Project:
    program = (sys.executable, "-m", "nmt")
    environment = None

    def __init__(self, folder):
        self.folder, self.config = folder, folder / "my.yaml"
        self.data, self.output = folder / "my data", folder / "results"
        self.store = Store(self.output)

    @classmethod
    def create(cls, folder, settings):
        project = cls(folder)
        write_toy_corpus(project.data, train=400, held_out=12, monolingual=30)
        project.config.write_text(yaml.safe_dump(settings, sort_keys=False))
        return project

    def use(self, program):
        """Run this `nmt`, with no Python environment active and with no locale."""
        path = (part for part in os.get_exec_path() if Path(part) != Path(sys.executable).parent)
        kept = {k: v for k, v in os.environ.items() if k not in ("VIRTUAL_ENV", "PYTHONPATH")}
        self.program = (program,)
        self.environment = kept | {"PATH": os.pathsep.join(path), "LC_ALL": "C"}

    def copy(self, folder):
        return Project(shutil.copytree(self.folder, folder, symlinks=True))

    def change(self, **changes):
        settings = merge(yaml.safe_load(self.config.read_text()), changes)
        self.config.write_text(yaml.safe_dump(settings, sort_keys=False))

    def start(self, *arguments, command="run", **options):
        line = [*self.program, command, self.config, *(arguments or ["--cores=1"])]
        with (self.folder / "terminal.txt").open("w") as terminal:
            return subprocess.Popen(
                line,
                cwd=self.folder,
                env=self.environment,
                stdout=terminal,
                stderr=terminal,
                **options,
            )

    @property
    def terminal(self):
        return (self.folder / "terminal.txt").read_text()

    def run(self, *arguments, status=0):
        assert self.start(*arguments).wait() == status, self.terminal
        return self.terminal

    def check(self, *arguments, status=0):
        assert self.start(*arguments, command="check").wait() == status, self.terminal
        return self.terminal

    def nmt(self, command, *arguments):
        done = subprocess.run(
            [*self.program, command, self.config, *arguments],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            check=True,
        )
        return done.stdout

    def would_run(self, *arguments):
        """The names of the jobs in a dry run, by rule."""
        jobs = {}
        output = self.run("--dry-run", *(arguments or ["--cores=1"]))
        for rule, name in re.findall(r"^Job \d+: (\w+) ?(\S*)$", output, re.MULTILINE):
            jobs.setdefault(rule, []).append(name)
        assert jobs or "Nothing to be done" in output
        return {rule: sorted(names) for rule, names in jobs.items()}

    def records(self, stage):
        """What the journals of a stage's jobs hold."""
        journals = [Journal(path).read() for path in sorted(self.store.journals.glob("*.jsonl"))]
        return [
            r for records in journals if records and records[0]["stage"] == stage for r in records
        ]

    def attempts(self, stage):
        return Counter(
            record["name"] for record in self.records(stage) if record["kind"] == "start"
        )

    def step(self):
        return max((record.get("step", 0) for record in self.records("train")), default=0)

    def results(self):
        """Everything published, but MLflow's store."""
        files = [
            self.store.scores,
            *self.output.glob("*/model/*"),
            *self.output.glob("*/translations/*"),
        ]
        return {str(path.relative_to(self.output)): path.read_bytes() for path in files}

    def mlflow_runs(self, uri="sqlite:///mlflow.db"):
        """The store read back by MLflow's own client, in a process of its own."""
        script = Path(__file__).with_name("dump_mlflow.py")
        dump = subprocess.run(
            [sys.executable, script, uri], cwd=self.output, stdout=subprocess.PIPE, check=True
        )
        return json.loads(dump.stdout)
