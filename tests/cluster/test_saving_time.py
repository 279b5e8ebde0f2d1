"""torchrun's patience with workers that have been told to save and stop."""

import signal
import subprocess
import sys

import pytest

from nmt.training.state_folder import StateFolder
from tests.training.runs import wait_for

SLOW_DISK = """
import pathlib, time
from nmt.extend import Observer

class SlowToSave(Observer):
    def on_update(self, trainer, update):
        pathlib.Path(__file__).with_name("training").touch()

    def state_dict(self):
        time.sleep(35)
        return {}

def install(parts):
    parts.observers["slow"] = SlowToSave()
"""


@pytest.mark.slow
def test_a_checkpoint_may_take_longer_than_torchruns_30_seconds(prepared, tmp_path):
    (tmp_path / "slow_disk.py").write_text(SLOW_DISK)
    spec = prepared.spec(
        tmp_path,
        training={"steps": 100_000},
        methods={"plugins": {"slow_disk:install": None}},
        import_from=[tmp_path],
    )
    (file := tmp_path / "spec.json").write_text(spec.model_dump_json())
    node = subprocess.Popen([sys.executable, "-m", "nmt.training.node", file, "2"])
    wait_for((tmp_path / "training").exists)
    node.send_signal(signal.SIGTERM)
    node.wait()
    assert StateFolder(spec.state).checkpoints()
