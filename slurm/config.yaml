# Snakemake's profile for Slurm, and the only place for cluster settings. Changing them reruns
# nothing. The manual has a page on clusters, and `nmt --help` shows where the manual is installed.

default-resources:
  # slurm_account: my-project
  # slurm_partition: cpu
  mem_mb: 2000

set-resources:
  train:
    nodes: 1
    gpu: 1            # in total over all nodes; each GPU gets one training process
    # gpu_model: h100
    # slurm_partition: gpu
    mem_mb: 12000     # on each node
    runtime: 1440     # minutes; a training that needs longer requeues itself
  backtranslate: &decoding
    gpu: 1
    # gpu_model: h100
    # slurm_partition: gpu
    mem_mb: 8000
    runtime: 480
  distill: *decoding
  cross_entropy: *decoding
  align: *decoding    # needs no GPU without an encoder
  similarity: *decoding
  translate: *decoding
  select: *decoding
  measure: *decoding  # scoring.commands
  comet:
    <<: *decoding
    mem_mb: 12000
  tokenize: &data
    mem_mb: 8000
    runtime: 120
  clean: *data
  average: *data
  export: *data
  subwords: *data
  binarize: *data
  synthesize: *data

# CPUs of a job, on each of its nodes.
set-threads:
  train: 4
  backtranslate: 2
  distill: 2
  cross_entropy: 2
  align: 4
  similarity: 4
  select: 2
  translate: 2
  measure: 2
  comet: 2
  clean: 4
  exclude: 4
  tokenize: 4
  binarize: 4
  synthesize: 4

# The rest needs no change.
executor: slurm
jobs: 50
local-cores: 2
keep-going: true
latency-wait: 60
# Retries are for cancelled and lost jobs. A training that reaches its time limit requeues itself
# without using one, and an error in your data or settings is never retried.
retries: 3
slurm-requeue: true
slurm-pass-command-as-script: true
slurm-jobname-prefix: nmt
# sacct, the default, hangs where accounting is off.
slurm-status-command: squeue
slurm-status-attempts: 20
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
