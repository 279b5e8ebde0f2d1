"""Runs the user's own rules in a second Snakemake, once before the experiment and once after it.

The rules cannot be part of nmt's DAG. Its cache keys hash the corpora, so it cannot be built until
the rules have made them. A separate Snakemake also keeps its usual rerun triggers and working
folder.
"""
