"""The stages of the pipeline, with one module for each Snakemake rule.

Each module has a `run(job, given)`, which writes its files into `job.output`. `given` is an
instance of the stage's class in `nmt.plan.arguments`. That class also has the stage's version,
which must be raised when a change makes the stage produce a different result.

`context`, `copying`, `filtering` and `leftovers` hold code that stages share, and have no `run`.
"""
