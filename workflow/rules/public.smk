rule fetch:
    """Copy a Hugging Face model into the store. It stays local, since it may come from the hub."""
    output:
        dag.output("fetch"),
    shell:
        RUN_STAGE


rule configure:
    """Set a Hugging Face model to a system's languages and prompt."""
    input:
        model=reads("model"),
    output:
        dag.output("configure"),
    shell:
        RUN_STAGE
