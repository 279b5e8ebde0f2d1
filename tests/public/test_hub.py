"""The real t5-small, from Hugging Face's hub."""

import re

import pytest
import transformers

from nmt import Translator
from nmt.errors import TransientError, UserError
from nmt.settings.languages import Languages
from tests.toy import EN_DE, recorded, run_stage

pytestmark = pytest.mark.slow


def fetch(name, folder):
    try:
        return run_stage("fetch", folder, hub=name)
    except TransientError:
        pytest.skip("the hub cannot be reached")


def test_t5_translates_as_in_plain_transformers_and_its_revision_is_recorded(tmp_path):
    job = fetch(name := "google-t5/t5-small", tmp_path / "fetched")
    assert re.fullmatch(f"{name}@[0-9a-f]{{40}}", recorded(job.journal, "params")["public_model"])
    languages = Languages.exactly([EN_DE])
    run_stage("configure", tmp_path / "set", model=job.output, name=name, languages=languages)
    lines = ["A dog runs.", "Two men in orange vests are repairing the road at night."]
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    prompts = [f"translate English to German: {line}" for line in lines]
    inputs = tokenizer(prompts, padding=True, return_tensors="pt")
    ids = transformers.AutoModelForSeq2SeqLM.from_pretrained(name).generate(**inputs, max_length=50)
    expected = tokenizer.batch_decode(ids, skip_special_tokens=True)
    assert (
        Translator(tmp_path / "set/model", method="greedy", corrections=False).translate(lines)
        == expected
    )


def test_an_unsupported_model_is_refused_before_its_weights_are_fetched(tmp_path):
    with pytest.raises(UserError, match="of the type DistilBertForMaskedLM"):
        fetch("distilbert/distilbert-base-uncased", tmp_path / "fetched")
    assert [file.name for file in (tmp_path / "fetched/model").iterdir()] == ["config.json"]
