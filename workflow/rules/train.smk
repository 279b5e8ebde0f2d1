rule train:
    """Train a model, or go on from its last checkpoint."""
    input:
        needed,
    output:
        dag.output("train"),
    log:
        dag.log("train"),
    conda:
        ENVIRONMENT
    threads: CORES
    resources:
        mem_mb=8000,
        runtime=1440,
        mpi="",  # keeps the Slurm plugin from starting it with srun: it calls srun on every node
    message:
        MESSAGE
    shell:
        KEEP_LOG + stage("train")


rule average:
    """Average the last and the best checkpoints."""
    input:
        needed,
    output:
        dag.output("average"),
    log:
        dag.log("average"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=8000,
        runtime=30,
    message:
        MESSAGE
    shell:
        stage("average")


rule select:
    """Score the checkpoints and their averages on dev, and keep the winner."""
    input:
        needed,
    output:
        dag.output("select"),
    log:
        dag.log("select"),
    conda:
        ENVIRONMENT
    threads: CORES
    resources:
        mem_mb=4000,
        runtime=60,
    message:
        MESSAGE
    shell:
        stage("select")
