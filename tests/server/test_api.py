"""LibreTranslate's API, through two of its clients from PyPI and through plain HTTP."""

import io

import libretranslate_aio
import pytest
from libretranslatepy import LibreTranslateAPI

from tests.documents.translators import Fake, cipher
from tests.server.running import serving

EN_DE = {"source": "en", "target": "de"}
ENGLISH = "The weather is very nice today, and we are going for a walk."


@pytest.fixture(scope="module")
def client():
    models = {
        "upper": Fake(str.upper, confidence=0.5, flags=("too_short",)),
        "joint": [Fake(cipher), Fake(cipher, ("en", "ar")), Fake(str.lower, ("fr", "de"))],
    }
    with serving(models, request_bytes=1 << 20) as client:
        yield client


def test_the_client_of_libretranslates_authors(client, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    api = LibreTranslateAPI(str(client.base_url))
    assert api.translate("Größe & <b>\n\n  two", "en", "de") == "GRÖSSE & <B>\n\n  TWO"
    assert api.detect(ENGLISH)[0]["language"] == "en"
    assert {x["code"]: (x["name"], x["targets"]) for x in api.languages()} == {
        "en": ("English", ["de", "ar"]),
        "fr": ("French", ["de"]),
        "de": ("German", []),
        "ar": ("Arabic", []),
    }


def test_a_client_of_the_whole_api(client):
    api = libretranslate_aio.LibreTranslate(client=client)
    assert api.health() and ".docx" in api.frontend_settings().supported_files_format
    assert api.translate(["one", "two"], "en", "de").translated_text == ["ONE", "TWO"]
    page = api.translate('<p title="a">a <a href="b">cat</a></p>', "en", "ar", format="html")
    assert page.translated_text == '<p title="а">а <a href="b">цат</a></p>'
    assert api.translate(ENGLISH, "auto", "de").detected_language.language == "en"
    assert api.translate("a", "en", "de", alternatives=2).alternatives == []

    file = io.BytesIO(b"1\n00:00:01,000 --> 00:00:02,000\nHello.\n")
    file.name = "größer.srt"
    download = client.get(api.translate_file(file, "en", "de").translated_file_url)
    assert download.content == b"1\n00:00:01,000 --> 00:00:02,000\nHELLO.\n"
    assert download.headers["content-disposition"].endswith("''gr%C3%B6%C3%9Fer.de.srt")


def test_a_list_in_json_has_an_answer_for_each_text(client):
    asked = {"q": ["a", "", " 1 ", "a"], "source": "en_US", "target": "de-AT", "api_key": None}
    assert client.post("/translate", json=asked).json() == {
        "translatedText": ["A", "", " 1 ", "A"],
        "confidence": [0.5, None, None, 0.5],
        "flags": [["too_short"], [], [], ["too_short"]],
        "model": "upper",
    }


def test_the_languages_or_a_name_choose_the_model(client):
    def answer(**asked):
        found = client.post("/translate", data={"q": "Cat"} | EN_DE | asked).json()
        return found["model"], found["translatedText"]

    assert answer() == ("upper", "CAT")
    assert answer(model="joint") == ("joint", "Цат")
    assert answer(source="fr") == ("joint", "cat")


@pytest.mark.parametrize(
    "body", ["q=Größe&source=en&target=de", '\ufeff{"q": "Größe", "source": "en", "target": "de"}']
)
def test_a_body_as_curl_sends_it(client, body):
    answer = client.post("/translate", content=body.encode())
    assert answer.json()["translatedText"] == "GRÖSSE"


@pytest.mark.parametrize(
    ("path", "request_", "status", "message"),
    [
        ("translate", {"json": EN_DE}, 400, "`q` is missing"),
        ("translate", {"json": EN_DE | {"q": [1]}}, 400, "`q` is not valid"),
        ("translate", {"json": EN_DE | {"q": "a", "format": "pdf"}}, 400, "`text` or `html`"),
        ("translate", {"json": EN_DE | {"q": "a", "model": "x"}}, 400, "upper, joint"),
        ("translate", {"json": EN_DE | {"q": "a", "target": "fi"}}, 400, "en-de, en-ar, fr-de"),
        ("translate", {"json": EN_DE | {"q": "a " * 30_000}}, 400, "longer than 50,000"),
        ("translate", {"json": ["a"]}, 400, "neither a JSON object nor a form"),
        ("translate", {"content": b'{"q": '}, 400, "neither a JSON object nor a form"),
        ("translate", {"content": rb'{"q": "\ud800", "source": "en", "target": "de"}'}, 400, "`q`"),
        ("translate", {"content": b"q=caf%E9"}, 400, "not in UTF-8"),
        ("translate", {"content": b"a" * (1 << 20) + b"a"}, 413, "--max-request"),
        ("translate", {"content": iter([b"a" * (1 << 19)] * 3)}, 413, "--max-request"),
        ("translate_file", {"data": EN_DE}, 400, "`file` is missing"),
        (
            "translate_file",
            {"data": EN_DE, "files": {"file": ("a.pdf", b"a")}},
            400,
            "not in a document format",
        ),
        (
            "translate_file",
            {"data": EN_DE, "files": {"file": ("a.docx", b"a")}},
            400,
            "not a valid DOCX",
        ),
        ("translate_file", {"data": EN_DE, "files": {"file": ("a.po.gz", b"a")}}, 400, "Unpack it"),
        ("translate", {"json": EN_DE | {"q": "a\0"}}, 400, "null character"),
        ("suggest", {}, 404, "Not Found"),
    ],
)
def test_a_bad_request_gets_its_cause(client, path, request_, status, message):
    answer = client.post(path, **request_)
    assert (answer.status_code, [*answer.json()]) == (status, ["error"])
    assert message in answer.json()["error"]


def test_a_file_in_an_old_encoding(client):
    def post(**more):
        file = {"file": ("a.txt", "café".encode("cp1252"))}
        return client.post("/translate_file", data=EN_DE | more, files=file).json()

    assert "set `encoding`" in post()["error"]
    assert "`encoding` is not valid" in post(encoding="rot13")["error"]
    assert client.get(post(encoding="cp1252")["translatedFileUrl"]).content == "CAFÉ".encode()


def test_an_unknown_download_is_not_found(client):
    assert client.get("/download_file/a.po").status_code == 404


@pytest.mark.parametrize("headers", [{"origin": "https://example.org"}, {"host": "example.org"}])
def test_without_a_key_no_other_site_is_answered(client, headers):
    assert client.post("/translate", json=EN_DE | {"q": "a"}, headers=headers).status_code == 403


def test_with_a_key_only_that_key_translates():
    with serving({"upper": (model := Fake(str.upper))}, key="größer") as client:
        for key in (None, "", "other", ["größer"]):
            asked = EN_DE | {"q": "a", "api_key": key}
            assert client.post("/translate", json=asked).status_code == 403
        file = {"file": ("a.txt", b"a")}
        assert client.post("/translate_file", data=EN_DE, files=file).status_code == 403
        assert not model.batches
        api = libretranslate_aio.LibreTranslate(client=client, api_key="größer")
        assert api.frontend_settings().key_required
        assert api.translate("a", "en", "de").translated_text == "A"
