rule adopt:
    """Copy a model into the store. It stays local, since it may come from the hub."""
    input:
        needed,
    output:
        dag.output("adopt"),
    log:
        dag.log("adopt"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=4000,
        runtime=30,
    message:
        MESSAGE
    shell:
        stage("adopt")


rule inherit:
    """Take the text pipeline of the model that a system starts from."""
    input:
        needed,
    output:
        dag.output("inherit"),
    log:
        dag.log("inherit"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    message:
        MESSAGE
    shell:
        stage("inherit")


rule extend:
    """Add tags and subwords for new languages to a starting model's vocabulary."""
    input:
        needed,
    output:
        dag.output("extend"),
    log:
        dag.log("extend"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=4000,
        runtime=60,
    message:
        MESSAGE
    shell:
        stage("extend")


rule rescore:
    """Filter a corpus by dual cross-entropy."""
    input:
        needed,
    output:
        dag.output("rescore"),
    log:
        dag.log("rescore"),
    conda:
        ENVIRONMENT
    threads: CORES
    resources:
        mem_mb=4000,
        runtime=480,
    message:
        MESSAGE
    shell:
        stage("rescore")


rule ensemble:
    """Put several models into one folder."""
    input:
        needed,
    output:
        dag.output("ensemble"),
    log:
        dag.log("ensemble"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=8000,
        runtime=30,
    message:
        MESSAGE
    shell:
        stage("ensemble")
