from nmt.driver.dag import OUTPUT_VARIABLE, Dag
from nmt.driver.terminal import Terminal
from nmt.tracking.journal import Journal


def test_a_cause_that_is_recorded_after_snakemakes_error_is_shown(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(OUTPUT_VARIABLE, "")
    (tmp_path / "pairs.tsv").write_text("dog\tHund\n")
    config = tmp_path / "my.yaml"
    config.write_text("languages: {source: en, target: de}\ndata: {train: {corpus: pairs.tsv}}")
    dag = Dag.from_config([config], {})
    dag.store.claim(dag.plan.name, dag.config)
    (job,) = (job for job in dag.plan.jobs.values() if job.stage == "train")

    terminal = Terminal(dag)
    terminal.open()
    assert not terminal.show_failure(job)
    terminal.close()
    journal = Journal(dag.store.journal(job.key))
    journal.write("failure", text="Stopped by SIGTERM.", final=False)
    journal.write("failure", text="Another worker is gone.", final=False)
    terminal.show_failures()
    assert "Error in train baseline.seed1: Stopped by SIGTERM.\n" in capsys.readouterr().err
