import pytest

from nmt.settings.loading import load_experiment

MINIMAL = """\
languages: {source: en, target: de}
data:
  train:
    main: {source: a.en, target: a.de}
  dev: {source: d.en, target: d.de}
"""


@pytest.fixture
def load(tmp_path):
    """Load the minimal configuration with lines added to its end, or with a part replaced."""
    for name in ("a.en", "a.de", "d.en", "d.de", "m.de"):
        (tmp_path / name).write_text(name)

    def load(more="", replace=("", ""), encoding="utf-8"):
        (tmp_path / "my.yaml").write_bytes((MINIMAL.replace(*replace) + more).encode(encoding))
        return load_experiment(tmp_path / "my.yaml")

    return load
