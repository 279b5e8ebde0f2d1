"""Short trainings, which several tests alter."""

import pytest

from nmt.corpus.stored import StoredCorpus
from nmt.settings.loading import merge
from tests.toy import run_stage, store_rows
from tests.training.runs import run

SHORT = {
    "training": {"steps": 4, "batch_tokens": 120, "log_every": 1},
    "validation": {"every": 9, "samples": 0},
}


@pytest.fixture(scope="session")
def spec_for(prepared, model_folder, tmp_path_factory):
    """Makes the arguments of a training of four steps, with the data that any method needs."""
    folder, monolingual = tmp_path_factory.mktemp("monolingual"), {}
    for side, language in {"source": "en", "target": "de"}.items():
        lines = (prepared.folder / f"mono.{language}").read_text().splitlines()
        corpus = store_rows(folder / language, zip(lines), [side])
        run_stage("binarize", folder / side, corpus=corpus, text=prepared.text, raw=True)
        monolingual |= {
            f"{m}.{side}": [folder / side] for m in ("denoising", "online_backtranslation")
        }
    dev = store_rows(folder / "dev", list(StoredCorpus(prepared.dev))[:2])

    def spec_for(path, **settings):
        spec = prepared.spec(
            path, monolingual=monolingual, teachers=[model_folder], **merge(SHORT, settings)
        )
        return spec.model_copy(update={"dev": [spec.dev[0].model_copy(update={"folder": dev})]})

    return spec_for


@pytest.fixture(scope="session")
def plain(spec_for, tmp_path_factory):
    return run(spec_for(tmp_path_factory.mktemp("plain")))
