rule backtranslate:
    """Translate one shard of monolingual text with a reverse model."""
    input:
        selection=reads("selection"),
        monolingual=reads("monolingual"),
        parallel=reads("parallel"),
    output:
        dag.output("backtranslate"),
    shell:
        RUN_STAGE


rule distill:
    """Translate one shard of the sources with a teacher."""
    input:
        selection=reads("selection"),
        monolingual=reads("monolingual"),
        parallel=reads("parallel"),
    output:
        dag.output("distill"),
    shell:
        RUN_STAGE


rule synthesize:
    """Binarize the translated shards as one corpus."""
    input:
        shards=reads("shards"),
        text=reads("text"),
    output:
        dag.output("synthesize"),
    shell:
        RUN_STAGE
