"""The part of a run that lives in the Snakemake process: the DAG, locking and terminal output."""
