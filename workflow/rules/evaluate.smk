rule translate:
    """Translate a test set with the selected model."""
    input:
        needed,
    output:
        dag.output("translate"),
    log:
        dag.log("translate"),
    conda:
        ENVIRONMENT
    threads: CORES
    resources:
        mem_mb=4000,
        runtime=60,
    message:
        MESSAGE
    shell:
        stage("translate")


rule overlap:
    """Count the test lines that the training text also has."""
    input:
        needed,
    output:
        dag.output("overlap"),
    log:
        dag.log("overlap"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=60,
    message:
        MESSAGE
    shell:
        stage("overlap")


rule score:
    """Score a translation with sacreBLEU."""
    input:
        needed,
    output:
        dag.output("score"),
    log:
        dag.log("score"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    message:
        MESSAGE
    shell:
        stage("score")


rule export:
    """Convert the selected model for CTranslate2."""
    input:
        needed,
    output:
        dag.output("export"),
    log:
        dag.log("export"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=8000,
        runtime=60,
    message:
        MESSAGE
    shell:
        stage("export")


rule publish:
    """Copy the results to their readable names, and write the report."""
    input:
        lambda _: inputs_of(dag.publish.key),
    output:
        # Not the published files: Snakemake would delete them before their replacements exist.
        str(dag.marker(dag.publish)),
    log:
        dag.log("publish", dag.publish.name, dag.publish.key),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=500,
        runtime=10,
    message:
        "publish"
    shell:
        stage("publish", dag.publish.key)
