"""The user's own Snakemake rules, which run in a second Snakemake before and after the experiment.

They cannot join nmt's DAG: its keys hash the corpora, so it is unknown until those are made. Apart,
they also keep Snakemake's usual triggers and working folder.
"""
