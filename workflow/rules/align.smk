rule fetch_encoder:
    """Copy a sentence encoder into the store. Runs locally, since it may need the network."""
    output:
        dag.output("fetch_encoder"),
    shell:
        RUN_STAGE


rule align:
    """Align the sentences of one shard of a corpus's documents."""
    input:
        documents=reads("documents"),
        encoder=reads("encoder"),
    output:
        dag.output("align"),
    shell:
        RUN_STAGE


rule gather:
    """Join the aligned shards, and drop the pairs that score below `min_score`."""
    input:
        shards=reads("shards"),
    output:
        dag.output("gather"),
    shell:
        RUN_STAGE


rule similarity:
    """Score one shard of a corpus's pairs with a sentence encoder."""
    input:
        corpus=reads("corpus"),
        encoder=reads("encoder"),
    output:
        dag.output("similarity"),
    shell:
        RUN_STAGE


rule threshold:
    """Drop the pairs whose similarity is too low."""
    input:
        corpus=reads("corpus"),
        scores=reads("scores"),
    output:
        dag.output("threshold"),
    shell:
        RUN_STAGE
