"""A user's project on the sandbox, and the ways in which a site's Slurm may differ from it."""

import os
import subprocess
from pathlib import Path

import yaml

from nmt.settings.loading import merge
from tests.project import ROOT, Project

PROFILE = ("--profile", "slurm")


def on_cluster(folder, settings, **train):
    """A project with the shipped profile, polling faster and with these training resources."""
    project = Project.create(folder, settings)
    changes = {
        "set-resources": {"train": train},
        "set-threads": dict.fromkeys(["train", "backtranslate", "select", "translate"], 1),
        "slurm-init-seconds-before-status-checks": 1,
        "seconds-between-status-checks": 1,
    }
    profile = merge(yaml.safe_load((ROOT / "slurm/config.yaml").read_text()), changes)
    (folder / "slurm").mkdir()
    (folder / "slurm/config.yaml").write_text(yaml.safe_dump(profile))
    return project


def reconfigure(*lines):
    """Add lines to the sandbox's slurm.conf. Of two values for a setting, Slurm takes the last."""
    with Path(os.environ["SLURM_CONF"]).open("a") as configuration:
        print(*lines, sep="\n", file=configuration)
    subprocess.run(["scontrol", "reconfigure"], check=True)


def filter_submissions(lua):
    """Run this on each submitted `job`, in the plugin through which sites enforce their rules."""
    Path(os.environ["SLURM_CONF"]).with_name("job_submit.lua").write_text(
        f"function slurm_job_submit(job) {lua}; return slurm.SUCCESS end\n"
        "function slurm_job_modify() return slurm.SUCCESS end\n"
    )
    reconfigure("JobSubmitPlugins=lua")


def forbid_requeueing():
    filter_submissions("job.requeue = 0")
