rule train:
    """Train a model, or resume from its last checkpoint."""
    input:
        corpora=reads("corpora"),
        dev=reads("dev"),
        text=reads("text"),
        start=reads("start"),
        members=reads("members"),
        monolingual=reads("monolingual"),
        teachers=reads("teachers"),
        monitored=reads("monitored"),
    output:
        dag.output("train"),
    resources:
        mpi="",  # stops the Slurm plugin from wrapping the job in srun, which the stage calls itself
    shell:
        KEEP_LOG + RUN_STAGE


rule average:
    """Average the last and the best checkpoints."""
    input:
        trained=reads("trained"),
    output:
        dag.output("average"),
    shell:
        RUN_STAGE


rule select:
    """Score the checkpoints and their averages on dev, and keep the winner."""
    input:
        candidates=reads("candidates"),
        dev=reads("dev"),
    output:
        dag.output("select"),
    shell:
        RUN_STAGE
