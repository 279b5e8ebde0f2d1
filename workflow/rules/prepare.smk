rule download:
    """Fetch a file by URL. Runs locally, since compute nodes may have no network."""
    output:
        dag.output("download"),
    shell:
        RUN_STAGE


rule read:
    """Check a corpus's files and store their text. Runs locally, so that errors show at once."""
    input:
        parts=reads("parts"),
        weights=reads("weights"),
        downloads=reads("downloads"),
    output:
        dag.output("read"),
    shell:
        RUN_STAGE


rule split:
    """Hold a dev or a test set out of the training corpora."""
    input:
        corpora=reads("corpora"),
    output:
        dag.output("split"),
    shell:
        RUN_STAGE


rule clean:
    """Remove faulty and held-out text from a training corpus."""
    input:
        corpus=reads("corpus"),
        exclude=reads("exclude"),
    output:
        dag.output("clean"),
    shell:
        RUN_STAGE


rule exclude:
    """Remove the sentences that occur in the held-out sets of a model's other directions."""
    input:
        corpus=reads("corpus"),
        held_out=reads("held_out"),
    output:
        dag.output("exclude"),
    shell:
        RUN_STAGE


rule tokenize:
    """Split punctuation from words, as Moses does."""
    input:
        corpus=reads("corpus"),
    output:
        dag.output("tokenize"),
    shell:
        RUN_STAGE


rule subwords:
    """Learn the vocabulary."""
    input:
        corpora=reads("corpora"),
    output:
        dag.output("subwords"),
    shell:
        RUN_STAGE


rule binarize:
    """Turn tokens into memory-mapped ids."""
    input:
        corpus=reads("corpus"),
        text=reads("text"),
    output:
        dag.output("binarize"),
    shell:
        RUN_STAGE
