"""Turns an experiment's settings into a plan: the jobs to run, and where their results go.

A *job* is one run of a stage, such as `clean` or `train`, with its arguments. Its *key* is a hash
of the stage's version, its settings and its inputs. Its *result* is the folder `.store/STAGE/KEY`
in the output folder, so a job whose result exists need not run again. Its *journal* is an
append-only file of its messages and metrics. A *system* is one named variant of the settings.

Start reading at `planner.py`.
"""
