rule download:
    """Fetch a file by URL. It stays local, since compute nodes may have no network."""
    input:
        needed,
    output:
        dag.output("download"),
    log:
        dag.log("download"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=500,
        runtime=240,
    message:
        MESSAGE
    shell:
        stage("download")


rule read:
    """Check a user's files and store their text; locally, so that faults show at once."""
    input:
        needed,
    output:
        dag.output("read"),
    log:
        dag.log("read"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=60,
    message:
        MESSAGE
    shell:
        stage("read")


rule split:
    """Hold a dev or a test set out of the training corpora."""
    input:
        needed,
    output:
        dag.output("split"),
    log:
        dag.log("split"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=60,
    message:
        MESSAGE
    shell:
        stage("split")


rule clean:
    """Remove faulty and held-out text from a training corpus."""
    input:
        needed,
    output:
        dag.output("clean"),
    log:
        dag.log("clean"),
    conda:
        ENVIRONMENT
    threads: CORES
    resources:
        mem_mb=2000,
        runtime=120,
    message:
        MESSAGE
    shell:
        stage("clean")


rule exclude:
    """Remove the sentences that a model's other directions hold out."""
    input:
        needed,
    output:
        dag.output("exclude"),
    log:
        dag.log("exclude"),
    conda:
        ENVIRONMENT
    threads: CORES
    resources:
        mem_mb=2000,
        runtime=120,
    message:
        MESSAGE
    shell:
        stage("exclude")


rule tokenize:
    """Split punctuation from words, as Moses does."""
    input:
        needed,
    output:
        dag.output("tokenize"),
    log:
        dag.log("tokenize"),
    conda:
        ENVIRONMENT
    threads: CORES
    resources:
        mem_mb=2000,
        runtime=120,
    message:
        MESSAGE
    shell:
        stage("tokenize")


rule subwords:
    """Learn the vocabulary."""
    input:
        needed,
    output:
        dag.output("subwords"),
    log:
        dag.log("subwords"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=4000,
        runtime=60,
    message:
        MESSAGE
    shell:
        stage("subwords")


rule binarize:
    """Turn tokens into memory-mapped ids."""
    input:
        needed,
    output:
        dag.output("binarize"),
    log:
        dag.log("binarize"),
    conda:
        ENVIRONMENT
    threads: CORES
    resources:
        mem_mb=2000,
        runtime=60,
    message:
        MESSAGE
    shell:
        stage("binarize")
