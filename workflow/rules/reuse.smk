rule adopt:
    """Copy an existing model into the store. Runs locally, since it may need the network."""
    output:
        dag.output("adopt"),
    shell:
        RUN_STAGE


rule inherit:
    """Take the text pipeline of the model that a system starts from."""
    input:
        model=reads("model"),
    output:
        dag.output("inherit"),
    shell:
        RUN_STAGE


rule extend:
    """Add tags and subwords for new languages to a starting model's vocabulary."""
    input:
        model=reads("model"),
        corpora=reads("corpora"),
    output:
        dag.output("extend"),
    shell:
        RUN_STAGE


rule cross_entropy:
    """Score one shard of a corpus by dual cross-entropy, with a model of each direction."""
    input:
        corpus=reads("corpus"),
        dev=reads("dev"),
        forward=reads("forward"),
        backward=reads("backward"),
    output:
        dag.output("cross_entropy"),
    shell:
        RUN_STAGE


rule rescore:
    """Filter a corpus by dual cross-entropy."""
    input:
        corpus=reads("corpus"),
        scores=reads("scores"),
        dev=reads("dev"),
        forward=reads("forward"),
        backward=reads("backward"),
    output:
        dag.output("rescore"),
    shell:
        RUN_STAGE


rule ensemble:
    """Combine several models into one model folder that translates as an ensemble."""
    input:
        members=reads("members"),
    output:
        dag.output("ensemble"),
    shell:
        RUN_STAGE
