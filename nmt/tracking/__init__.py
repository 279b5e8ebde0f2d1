"""Recording what jobs do, and copying those records to MLflow.

- A journal (`journal`) is the append-only log of one job. Jobs never contact MLflow.
- A history (`history`) is an in-memory summary of one journal.
- A view (`views`) describes what one MLflow run should contain.
- The relay (`relay`) compares the views with MLflow, and sends what is missing.
- A run is superseded (`matching`) when it no longer reflects the experiment. It is renamed and
  tagged, but not deleted.
"""
