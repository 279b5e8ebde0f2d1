# The workflow of `nmt check`. It has the real rules, so that its jobs get the real resources, but
# they run nmt.check.job in a scratch output folder.
from pathlib import Path

from nmt.check.dag import CheckDag

dag = CheckDag.from_running_plan()


include: "rules/common.smk"


for file in sorted(Path(workflow.basedir, "rules").glob("*.smk")):
    if file.name != "common.smk":

        include: file


rule check:
    default_target: True
    input:
        lambda _: dag.choose_jobs(workflow),
