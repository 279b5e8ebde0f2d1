import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

SANDBOX = Path(__file__).with_name("slurm-sandbox")


@contextmanager
def sandbox(proctrack):
    """A real two-node Slurm on loopback, and this process's commands pointed at it."""
    if not os.environ.get("NMT_TEST_SLURM"):
        pytest.skip("set NMT_TEST_SLURM=1 to start a Slurm sandbox, which needs root on Debian")
    if proctrack == "cgroup" and not os.access("/sys/fs/cgroup/freezer/tasks", os.W_OK):
        pytest.skip("there is no writable cgroup v1 freezer")
    folder = tempfile.mkdtemp(prefix="slurm-")
    Path(folder).chmod(0o755)  # munge insists
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_SANDBOX_DIR", folder)
        patch.setenv("SLURM_SANDBOX_PROCTRACK", proctrack)
        patch.setenv("SLURM_SANDBOX_PORT", os.environ.get("SLURM_SANDBOX_PORT", "16917"))
        subprocess.run([SANDBOX, "up"], check=True)
        patch.setenv("SLURM_CONF", f"{folder}/slurm.conf")
        try:
            yield
        finally:
            subprocess.run([SANDBOX, "down"], check=True)
            shutil.rmtree(folder)


@pytest.fixture
def cluster(request):
    with sandbox(getattr(request, "param", "linuxproc")):
        yield
