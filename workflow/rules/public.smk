rule fetch:
    """Copy a Hugging Face model into the store. Runs locally, since it may need the network."""
    output:
        dag.output("fetch"),
    shell:
        RUN_STAGE


rule configure:
    """Make a model folder from a Hugging Face model, with a system's languages and prompt."""
    input:
        model=reads("model"),
    output:
        dag.output("configure"),
    shell:
        RUN_STAGE
