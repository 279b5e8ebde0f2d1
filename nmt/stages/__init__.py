"""One module per rule: paths and settings in, files out.

Each has a `run(job, ...)`, whose further arguments are the ones that `nmt.plan` gave the
job. A change to what a stage makes needs a new version in `nmt.plan.jobs`.
"""
