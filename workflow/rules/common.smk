# What all rules share. The workflow that includes this file has defined `dag`.
import os

from snakemake.settings.types import DeploymentMethod

from nmt.driver.environment import conda_environment

# Not `workdir:`, which --directory turns off.
os.chdir(dag.store.output)

NMT = dag.command(
    use_conda=DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method,
    submitted=not workflow.is_main_process and "SLURM_JOB_ID" in os.environ,
)
# Snakemake deletes a log before the next attempt. A second name keeps it.
KEEP_LOG = "touch {log:q}; ln -f {log:q} {log:q}.$(date +%Y%m%d-%H%M%S) || true; "
MESSAGE = "{rule} {wildcards.name}"
ENVIRONMENT = str(conda_environment(dag.store))

# On one machine. The slurm profile sets threads of its own.
CORES = workflow.resource_settings.cores or 1


wildcard_constraints:
    key="[0-9a-f]{16}",
    name="[^/]+",


def inputs_of(key):
    """A job's inputs. The times of finished ones are ignored, since the key says all that matters."""
    return [*ancient(dag.finished_inputs(key)), *dag.awaited_inputs(key)]


def needed(wildcards):
    return inputs_of(wildcards.key)


def stage(name, key="{wildcards.key}"):
    """The shell command that runs a module of nmt.stages, and marks its result as made."""
    nmt = NMT.replace("{", "{{").replace("}", "}}")
    return f"{nmt} {name} {key} --threads {{threads}} > {{log:q}} 2>&1 && touch {{output:q}}"
