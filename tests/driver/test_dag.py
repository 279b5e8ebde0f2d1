import pytest

from nmt.driver.dag import OUTPUT_VARIABLE, Dag
from nmt.errors import UserError


def test_two_files_share_an_output_only_if_they_share_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(OUTPUT_VARIABLE, "")

    def dag(name, text, more=""):
        (tmp_path / f"{name}.tsv").write_text(f"{text}\t{text}\n")
        data = f"data: {{train: {{corpus: {name}.tsv}}}}"
        file = tmp_path / f"{name}.yaml"
        file.write_text(f"languages: {{source: en, target: de}}\n{data}\n{more}")
        return Dag.from_config([file], {})

    first = dag("first", "dog")
    first.store.claim(first.plan.name, first.config)
    first.plan.save(first.store)
    with pytest.raises(UserError, match=r"holds the experiment of .*first\.yaml"):
        dag("unrelated", "cat")
    assert dag("variant", "dog", "seeds: [2]").store == first.store
    assert dag("first", "edited").store == first.store
    first.config.unlink()
    assert dag("renamed", "cat").store == first.store
