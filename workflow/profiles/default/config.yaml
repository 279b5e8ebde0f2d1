# A result's path has a hash of its inputs and settings, so only a missing result has to be built.
rerun-triggers: mtime
# Results appear by an atomic rename, so none is ever incomplete and Snakemake must not delete any.
ignore-incomplete: true
keep-incomplete: true
# nmt holds its own lock, which is released even if the run is killed.
nolock: true
scheduler: greedy
# The reason for a job is always the same: its result is missing.
quiet: [reason, host]
