"""Paths of the files that ship with nmt, both in a checkout and in an installed package."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
ROOT = PACKAGE / "_bundle" if (PACKAGE / "_bundle").is_dir() else PACKAGE.parent

SNAKEFILE = ROOT / "workflow" / "Snakefile"
CHECK_SNAKEFILE = ROOT / "workflow" / "check.smk"
OWN_SNAKEFILE = ROOT / "workflow" / "own" / "Snakefile"
ENVIRONMENT = ROOT / "envs" / "nmt.yaml"
SLURM_PROFILE = ROOT / "slurm"
EXAMPLE = ROOT / "config" / "config.yaml"
MANUAL = ROOT / "docs"
