"""`nmt serve`, with a real model."""

import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from nmt import Translator
from nmt.decoding.confidence import Calibration
from nmt.direction import Direction
from nmt.errors import UserError
from nmt.server.listening import check_access, listen
from nmt.server.loading import _names_of, load_engines
from tests.project import hear_ctrl_c

pytestmark = pytest.mark.lengthy


def test_the_command_answers_as_the_translator_does(model_folder, prepared, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "toy/model")
    Calibration(base=0.1).save(folder, ("en", "de"))
    (terms := tmp_path / "terms.tsv").write_text("dog\tKatze\n")
    lines = [*(prepared.folder / "test.en").read_text().splitlines(), "The dog sees a ball."]
    expected = Translator(folder, glossary=terms).translate_segments(lines)
    assert "Katze" in expected[-1].text

    command = [sys.executable, "-m", "nmt", "serve", folder, "--port=0", f"--glossary={terms}"]
    with subprocess.Popen(
        [*command, "--threads=1"], stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
    ) as server:
        try:
            assert server.stderr.readline() == "toy: en-de\n"
            address = re.search(r"http://127.0.0.1:\d+", server.stderr.readline())[0]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:

                def post(line):
                    return client.post(
                        "/translate", data={"q": line, "source": "en", "target": "de"}
                    )

                answers = [answer.json() for answer in ThreadPoolExecutor(16).map(post, lines)]
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.stderr.read()
    assert [answer["translatedText"] for answer in answers] == [one.text for one in expected]
    confidences = [one.confidence for one in expected]
    assert [answer["confidence"] for answer in answers] == pytest.approx(confidences, abs=0.01)


@pytest.mark.parametrize(
    ("folders", "names"),
    [
        (["r/a/ctranslate2"], ["a/ctranslate2"]),
        (["r/a/model", "r/a/ctranslate2", "copy"], ["a", "a/ctranslate2", "copy"]),
        (["r/a/model", "s/a/model"], ["r/a", "s/a"]),
    ],
)
def test_a_model_and_its_export_are_named_after_their_system(folders, names):
    assert _names_of([*map(Path, folders)]) == names


def test_the_directions_of_a_model_are_served_and_can_be_limited(tiny, tmp_path):
    folder = tiny("nllb").configured(tmp_path, [Direction("en", "de"), Direction("en", "fr")])
    engines = load_engines([folder], None, None, "cpu")
    assert engines.targets["en"] == ["de", "fr"]
    assert engines.choose("en", "fr", None).translator.languages == ("en", "fr")
    assert load_engines([folder], None, "French", "cpu").targets["en"] == ["fr"]
    with pytest.raises(
        UserError, match="en-de, en-fr, and none of those matches --source and --target"
    ):
        load_engines([folder], "es", None, "cpu")
    with pytest.raises(UserError, match="--glossary is for one direction"):
        load_engines([folder], None, None, "cpu", glossary={"a": "b"})


def test_any_other_address_than_loopback_needs_a_key():
    for host in ("127.0.0.1", "localhost", "::1"):
        check_access(host, None)
    for host, key in (("0.0.0.0", None), ("", None), ("::", None), ("0.0.0.0", " ")):
        with pytest.raises(UserError, match="key"):
            check_access(host, key)


def test_a_port_that_is_taken_is_named():
    with listen("127.0.0.1", 0) as taken, pytest.raises(UserError, match="already in use"):
        listen(*taken.getsockname())
