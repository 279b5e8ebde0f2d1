"""Where the workflow, the profile and the example lie, in a checkout or an installed package."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
ROOT = PACKAGE / "_bundle" if (PACKAGE / "_bundle").is_dir() else PACKAGE.parent

SNAKEFILE = ROOT / "workflow" / "Snakefile"
CHECK_SNAKEFILE = ROOT / "workflow" / "check.smk"
OWN_SNAKEFILE = ROOT / "workflow" / "own" / "Snakefile"
ENVIRONMENT = ROOT / "envs" / "nmt.yaml"
SLURM_PROFILE = ROOT / "slurm"
EXAMPLE = ROOT / "config" / "config.yaml"
