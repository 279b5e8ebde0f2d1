"""`Translator.translate_files` and `nmt translate --input`, with a real model."""

import io
from random import Random

import polib
import pytest
from typer.testing import CliRunner

from nmt import Translator
from nmt.cli import app
from tests.documents.generated import GENERATORS, generated
from tests.documents.readings import read

pytestmark = pytest.mark.lengthy

ENTRIES = 'msgid "The dog sees a ball."\nmsgstr ""\n\nmsgid "Save"\nmsgstr ""\n'


@pytest.fixture(autouse=True)
def leave_the_process_as_it_is(monkeypatch):
    monkeypatch.setattr("nmt.hardware.tune_process", lambda threads: None)


def translate(*arguments):
    return CliRunner().invoke(app, ["translate", *map(str, arguments)])


def test_generated_documents_keep_their_structure(model_folder, tmp_path):
    (tmp_path / "in").mkdir()
    for name in GENERATORS:
        (tmp_path / "in" / name).write_bytes(generated(name, Random(0)))
    translator = Translator(model_folder, method="greedy")
    files = translator.translate_files(tmp_path / "in", tmp_path / "out")
    assert {file.output.name for file in files} == GENERATORS.keys()
    for file in files:
        before, after = (read(path.name, path.read_bytes()) for path in (file.input, file.output))
        assert after.structure == before.structure and after.words != before.words, file


def test_the_command_uses_the_glossary_and_the_memory(model_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"a.pot": ENTRIES, "terms.tsv": "dog\tKatze\n", "memory.tsv": "Save\tSpeichern\n"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    aids = "--glossary=terms.tsv", "--memory=memory.tsv"
    done = translate(model_folder, "--input=a.pot", "--output=de.po", *aids)
    assert done.stderr.startswith("de.po: 2 segments translated"), done.exception
    first, second = polib.pofile("de.po")
    assert "Katze" in first.msgstr and second.msgstr == "Speichern"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--input=a.po"], "--input and --output must be given together"),
        (["--input=a.po", "--output=b.po", "--nbest=2"], "--nbest works only for lines"),
        (["--input=a.po", "--output=b.po"], "There is no file a.po"),
    ],
)
def test_a_mistake_is_named_before_a_model_loads(flags, message):
    assert message in str(translate("no model", *flags).exception)


def test_a_document_on_standard_input_gets_a_warning(model_folder, caplog, monkeypatch):
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(ENTRIES.encode())))
    )
    app(["translate", str(model_folder)], standalone_mode=False)
    assert "Standard input looks like a PO catalogue" in caplog.text
