rule backtranslate:
    """Translate one shard of monolingual text with a reverse model."""
    input:
        needed,
    output:
        dag.output("backtranslate"),
    log:
        dag.log("backtranslate"),
    conda:
        ENVIRONMENT
    threads: max(1, CORES // 4)
    resources:
        mem_mb=4000,
        runtime=480,
    message:
        MESSAGE
    shell:
        stage("backtranslate")


rule distill:
    """Translate one shard of the sources with a teacher."""
    input:
        needed,
    output:
        dag.output("distill"),
    log:
        dag.log("distill"),
    conda:
        ENVIRONMENT
    threads: max(1, CORES // 4)
    resources:
        mem_mb=4000,
        runtime=480,
    message:
        MESSAGE
    shell:
        stage("distill")


rule synthesize:
    """Binarize the translated shards as one corpus."""
    input:
        needed,
    output:
        dag.output("synthesize"),
    log:
        dag.log("synthesize"),
    conda:
        ENVIRONMENT
    threads: CORES
    resources:
        mem_mb=2000,
        runtime=120,
    message:
        MESSAGE
    shell:
        stage("synthesize")
