"""Comparing MLflow's runs with the tables that an experiment has published."""

import csv

import pytest

BOTH = ["first.seed1", "second.seed1"]


def marked(run):
    """The name that a run gets when it is superseded."""
    return f"superseded: {run.info.run_name} ({run.info.run_id[:6]})"


def figures(run):
    return {k: v for k, v in run.data.metrics.items() if k.startswith(("bleu/", "chrf/"))}


def published_figures(tracked, system):
    """The figures that `scores.tsv` and `comparison.tsv` have for a system, named as in MLflow."""

    def rows(path):
        return csv.DictReader(path.read_text().splitlines(), delimiter="\t")

    found, exported = {}, f"{system} (ctranslate2)"
    for row in rows(tracked.store.scores):
        ending = {"selected": "", "ctranslate2": "/ctranslate2"}.get(row["checkpoint"])
        if row["system"] == system and row["metric"] in ("bleu", "chrf") and ending is not None:
            found[f"{row['metric']}/{row['test_set']}{ending}"] = row["score"]
    for row in rows(tracked.store.comparison.with_suffix(".tsv")):
        if row["system"] in (system, exported):
            name = f"{row['metric']}/{row['test_set']}" + "/ctranslate2" * (row["system"] != system)
            found |= {f"{name}/{k}": row[k] for k in ("ci", "difference", "p_corrected") if row[k]}
            found[f"{name}/mean"] = row["score"]
    return pytest.approx({name: float(value) for name, value in found.items()}, abs=1e-4)


def assert_only_published_figures(tracked):
    runs = tracked.runs()
    for name in BOTH:
        assert figures(runs[name]) == published_figures(tracked, name.removesuffix(".seed1"))
        assert (runs[name].info.status, runs[name].data.tags["superseded"]) == ("FINISHED", "false")
    return runs
