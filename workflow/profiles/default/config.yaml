# A result's path says what it was made from, so only a missing one has to be built.
rerun-triggers: mtime
# Results appear by an atomic rename: none is ever incomplete, and none may be cleaned away.
ignore-incomplete: true
keep-incomplete: true
# nmt holds a lock of its own, which does not outlive a killed run.
nolock: true
scheduler: greedy
# The reason for a job is always the same: its result is missing.
quiet: [reason, host]
