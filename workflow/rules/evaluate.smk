rule translate:
    """Translate a test set with the selected model."""
    input:
        model=reads("model"),
        test_set=reads("test_set"),
        memory=reads("memory"),
    output:
        dag.output("translate"),
    shell:
        RUN_STAGE


rule overlap:
    """Count the test sentences that also occur in the training data."""
    input:
        test_set=reads("test_set"),
        corpora=reads("corpora"),
    output:
        dag.output("overlap"),
    shell:
        RUN_STAGE


rule score:
    """Score the translation of a test set."""
    input:
        translation=reads("translation"),
        test_set=reads("test_set"),
        overlap=reads("overlap"),
        measured=reads("measured"),
    output:
        dag.output("score"),
    shell:
        RUN_STAGE


rule export:
    """Convert the selected model for CTranslate2."""
    input:
        selection=reads("selection"),
        shortlist=reads("shortlist"),
    output:
        dag.output("export"),
    shell:
        RUN_STAGE


rule publish:
    """Copy the results from the store to the public output paths, and write the report."""
    input:
        outcomes=reads("outcomes"),
        sets=reads("sets"),
        aligned=reads("aligned"),
    output:
        # The published files are not listed as outputs, because Snakemake would delete them before
        # their replacements exist.
        str(dag.marker(dag.publish)),
    log:
        dag.log("publish", dag.publish.name, dag.publish.key),
    message:
        "publish"
    shell:
        RUN_STAGE.replace("{wildcards.key}", dag.publish.key)
