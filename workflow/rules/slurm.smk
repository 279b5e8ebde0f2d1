# Two faults of Snakemake's Slurm plugin, mended until it has done so itself.
import shlex
import sys

import snakemake_executor_plugin_slurm as slurm_plugin
from snakemake_executor_plugin_slurm.job_status_query import query_job_status
from snakemake_executor_plugin_slurm_jobstep import Executor as StepExecutor

# The path of its Python goes into each job's script without quotes.
if shlex.quote(sys.executable) != sys.executable:
    for executor in (slurm_plugin.Executor, StepExecutor):
        executor.get_python_executable = lambda _: shlex.quote(sys.executable)


async def query_states(*arguments):
    """sacct says `CANCELLED by 1000`, which the plugin takes for a job that still runs."""
    states, seconds = await query_job_status(*arguments)
    return states and {job: state.partition(" ")[0] for job, state in states.items()}, seconds


slurm_plugin.query_job_status = query_states
