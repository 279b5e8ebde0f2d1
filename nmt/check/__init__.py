"""`nmt check`: a trial of a cluster, or of this machine, before a long run.

The check is a small run of its own, in a scratch output folder. It goes through Snakemake with the
user's profile and the real rules, but each job runs probes in place of its stage.

    session   prepares the scratch folder, starts Snakemake and cleans up
    inputs    reads the start of each corpus, to find errors in the data
    trial     chooses a training to run for a few steps
    sizing    estimates the size of corpora that are not prepared yet
    stand_in  makes random data of that size for the trial
    dag       chooses one job for each distinct set of resources
    watch     follows those jobs, and gives up on any that waits too long or hangs
    job       runs in each job: `node` on every node, then `exchange` and the trial training
    findings  passes the results back through the shared file system
"""
