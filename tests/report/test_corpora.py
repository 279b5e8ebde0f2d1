"""How many pairs the report and the model card say that a corpus kept."""

from nmt.plan.store import Store
from nmt.report.cleaning import cleanings
from nmt.report.experiment import ExperimentResults
from nmt.tracking.journal import Journal
from tests.plan.plans import plan


def findings_with(folder, planned, **metrics_by_stage):
    store = Store(folder)
    for job in planned.jobs.values():
        if job.stage in metrics_by_stage:
            store.journal(job.key).parent.mkdir(parents=True, exist_ok=True)
            Journal(store.journal(job.key)).metrics(metrics_by_stage[job.stage])
    return ExperimentResults(store, planned, "a")


def test_a_repaired_pair_is_not_counted_as_dropped(tmp_path):
    counts = {"lines": 1000, "kept": 990, "ratio": 10, "repaired_entities": 300}
    findings = findings_with(tmp_path, plan(a={}), clean=counts)
    (result,) = cleanings(findings.plan, findings.histories)
    assert (result.dropped, result.total) == ({"ratio": 10}, 10)


def test_the_pairs_after_cleaning_are_those_that_the_last_filter_kept(tmp_path):
    planned = plan(a={"cleaning": {"similarity": True, "dual_cross_entropy": True}})
    kept = {"clean": {"kept": 90}, "threshold": {"kept": 80}, "rescore": {"kept": 70}}
    findings = findings_with(tmp_path, planned, read={"lines": 100}, **kept)
    assert findings.corpora([planned.runs[0].train])[0].counts == [100, 70]
