from nmt.driver.environment import conda_environment


rule collect:
    """Take someone else's translation of a test set from a file."""
    input:
        test_set=reads("test_set"),
    output:
        dag.output("collect"),
    shell:
        RUN_STAGE


rule call:
    """Translate a test set with a command. Runs locally, since it may need the network."""
    input:
        test_set=reads("test_set"),
    output:
        dag.output("call"),
    shell:
        RUN_STAGE


rule measure:
    """Score each sentence with one of `scoring.commands`."""
    input:
        translation=reads("translation"),
        test_set=reads("test_set"),
    output:
        dag.output("measure"),
    shell:
        RUN_STAGE


rule fetch_comet:
    """Copy COMET's weights into the store. Runs locally, since it may need the network."""
    output:
        dag.output("fetch_comet"),
    shell:
        RUN_STAGE


rule comet:
    """Score each sentence with COMET."""
    input:
        model=reads("model"),
        translation=reads("translation"),
        test_set=reads("test_set"),
    output:
        dag.output("comet"),
    conda:
        str(conda_environment(dag.store, "comet"))
    shell:
        # The conda environment has only COMET, so the stage itself runs in Snakemake's Python.
        running(dag.command(use_conda=False, submitted=False))
