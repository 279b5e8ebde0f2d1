"""What happens in and beside the Snakemake process during a run."""
