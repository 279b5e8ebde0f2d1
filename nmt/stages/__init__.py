"""One module per rule: paths and settings in, files out.

Each has a `run(job, given)`. `given` is an instance of the stage's class in `nmt.plan.arguments`,
which also holds its version: a change to what the stage makes needs a new one.
"""
