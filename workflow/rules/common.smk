# What all rules share. The workflow that includes this file has defined `dag`.
import os

from snakemake.settings.types import DeploymentMethod

from nmt.driver.stage_rules import StageRules

# Jobs run in the output folder. The directive `workdir:` would be ignored under --directory.
os.chdir(dag.store.output)

# From here on, a rule that is named after a stage gets its log, its conda environment, and the
# threads, memory and time that the stage's class in nmt/plan/arguments/ declares.
stage_rules = StageRules(workflow, dag)
stage_rules.install()
# reads("corpus") is an input function. It returns the marker files of the jobs whose results are
# named in the argument `corpus` of the rule's job.
reads = stage_rules.reads

NMT = dag.command(
    use_conda=DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method,
    submitted=not workflow.is_main_process and "SLURM_JOB_ID" in os.environ,
)


def running(command):
    """The shell command that runs the rule's module of nmt.stages, and then writes the marker."""
    rest = " {params.stage} {wildcards.key} --threads {threads} > {log:q} 2>&1 && touch {output:q}"
    return command.replace("{", "{{").replace("}", "}}") + rest


RUN_STAGE = running(NMT)
# Snakemake deletes a log before the next attempt, so a hard link with a timestamp keeps it.
KEEP_LOG = "touch {log:q}; ln -f {log:q} {log:q}.$(date +%Y%m%d-%H%M%S) || true; "


wildcard_constraints:
    key="[0-9a-f]{16}",
    name="[^/]+",
