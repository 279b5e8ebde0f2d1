# Turn off Snakemake's other rerun triggers. A result's path has a hash of its inputs and settings,
# so a change to those already leads to a new result.
rerun-triggers: mtime
# Results appear by an atomic rename, so none is ever incomplete and Snakemake must not delete any.
ignore-incomplete: true
keep-incomplete: true
# nmt holds its own lock, which is released even if the run is killed.
nolock: true
scheduler: greedy
# Hide Snakemake's reason for each job, which shows only that a marker file is missing or forced.
quiet: [reason, host]
