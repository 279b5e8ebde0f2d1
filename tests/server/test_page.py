"""The front page in a browser."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser import chromium
from tests.documents.translators import Fake, cipher
from tests.server.running import serving

pytestmark = pytest.mark.lengthy
expect.set_options(timeout=30_000)

DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
MODELS = {
    "<i>upper": Fake(str.upper, confidence=0.42, flags=("missed_term",)),
    "joint": [Fake(cipher, confidence=0.9), Fake(lambda text: "Anna مرحبا!", ("en", "ar"))],
}


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextmanager
def front_page(browser, key=None):
    """Fails on an error in a script, and on a request to anywhere but the server."""
    with serving(MODELS, key) as client, browser.new_context() as context:
        page, problems, address = context.new_page(), [], str(client.base_url)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda r: r.url.startswith(address) or problems.append(r.url))
        page.goto(address)
        expect(page.locator("section")).to_have_count(2)
        yield page
        assert not problems


def test_typing_a_text_and_dropping_a_file(browser):
    with front_page(browser) as page:
        first, second = page.locator("section").all()
        page.get_by_label("Text to translate").fill("a <img> cat")
        expect(page.locator(".translation")).to_have_text(["A <IMG> CAT", "а <имг> цат"])
        expect(page.locator("h2")).to_have_text(["<i>upper", "joint"])
        expect(page.locator(".confidence span")).to_have_text(["42%", "90%"])
        expect(page.locator(".flags li")).to_have_text(["missed term"])
        assert first.bounding_box()["y"] == second.bounding_box()["y"]

        page.evaluate(DROP, ["notes.md", "# A `cat`\n\nA dog.\n"])
        expect(first.locator("summary")).to_have_text("2 segments to review")
        with page.expect_download() as download:
            second.get_by_text("Download").click()
        assert download.value.suggested_filename == "notes.de.md"
        assert download.value.path().read_text("utf-8") == "# А `cat`\n\nА дог.\n"

        page.locator("#file").set_input_files({"name": "a.docx", "mimeType": "", "buffer": b"a"})
        expect(first.get_by_role("alert")).to_contain_text("a.docx is not a valid DOCX document")
        expect(second.get_by_text("Download")).to_be_hidden()


def test_a_phone_with_a_key_and_a_right_to_left_language(browser):
    with front_page(browser, key="secret") as page:
        page.set_viewport_size({"width": 320, "height": 640})
        page.get_by_label("Text to translate").fill("w" * 200)
        expect(page.locator("section .error").first).to_contain_text("needs an API key")
        page.get_by_label("API key").fill("secret")
        page.get_by_label("API key").blur()
        expect(page.locator(".translation").first).to_have_text("W" * 200)
        assert page.evaluate("document.documentElement.scrollWidth") == 320

        page.get_by_label("Into").select_option("ar")
        expect(page.locator(".translation")).to_have_text(["Anna مرحبا!"])
        expect(page.locator(".translation")).to_have_css("direction", "rtl")
