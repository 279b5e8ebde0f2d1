"""Subtitles, pages, Word documents and plain text, with the exact result for each."""

import io
import zipfile

import docx
import pytest

from nmt.documents.recognizing import looks_like
from nmt.errors import UserError
from tests.documents import generated
from tests.documents.readings import members
from tests.documents.translators import cipher, translated


def srt(*texts):
    times = "00:00:0{0},000 --> 00:00:0{0},900"
    return "\n".join(f"{n}\n{times.format(n)}\n{text}\n" for n, text in enumerate(texts, 1))


def test_a_sentence_that_spans_cues_is_translated_whole():
    model = {
        "I have not <g1>seen</g1> <g2>the dog</g2> today.": (
            "Ich habe <g2>den Hund</g2> heute nicht <g1>gesehen</g1>."
        ),
        "Really?": "Wirklich?",
        "Yes.": "Ja.",
    }
    source = srt("I have not <i>seen</i>", "<i>the dog</i> today.", "- Really?\n- Yes.")
    assert translated("a.srt", source, model) == srt(
        "Ich habe <i>den Hund</i>", "heute nicht <i>gesehen</i>.", "- Wirklich?\n- Ja."
    )


@pytest.mark.parametrize(
    ("name", "source", "result"),
    [
        (
            "a.vtt",
            "WEBVTT\n\nNOTE a\n\nid\n00:01.000 --> 00:02.000 line:0\n<v Al>a &amp; b\n",
            "WEBVTT\n\nNOTE a\n\nid\n00:01.000 --> 00:02.000 line:0\n<v Al>а &amp; б\n",
        ),
        (
            "a.html",
            '<html lang=en><p>a <img alt=b src=c> <code>d</code> <b translate="no">e</b>',
            '<html lang="de"><p>&#1072; <img alt="&#1073;" src=c> <code>d</code> '
            '<b translate="no">e</b>',
        ),
        ("a.html", "<p>a {{ b }}<script>c</script>", "<p>а {{ b }}<script>c</script>"),
        (
            "a.md",
            '---\ntitle: a\nslug: b\n---\n# c {#d}\n\n![e](f "g") [h] `i`\n\n[h]: j\n',
            '---\ntitle: "а"\nslug: b\n---\n# ц {#d}\n\n![е](f "г") [х][h] `i`\n\n[h]: j\n',
        ),
        (
            "a.mdx",
            'import A from "a"\n\n<Tip b={1}>\n\nc $d$\n\n</Tip>\n',
            'import A from "a"\n\n<Tip b={1}>\n\nц $d$\n\n</Tip>\n',
        ),
        ("a.txt", "\ufeffA\r\n\r\n  - b\r\n  - c", "\ufeffА\r\n\r\n  - б\r\n  - ц"),
    ],
)
def test_text_is_translated_and_markup_stays(name, source, result):
    assert translated(name, source) == result


@pytest.mark.parametrize(
    ("name", "source", "result"),
    [
        ("a.html", "<p>a</p>", "<p>&lt;b&gt; &amp;amp; [c](d) *e*</p>"),
        ("a.md", "[a](x)", r"[\<b> \&amp; \[c\](d) \*e\*](x)"),
        ("a.srt", srt("a"), srt("‹b> &amp; [c](d) *e*")),
    ],
)
def test_a_models_output_is_text(name, source, result):
    assert translated(name, source, {"a": "<b> &amp; [c](d) *e*"}) == result


def test_spaces_around_a_models_tags_are_not_doubled():
    model = {"<g1>a</g1> <g2>b</g2> c": "<g2> B </g2> <g1> A </g1> C"}
    assert translated("a.md", "*a* **b** c", model) == "**B** *A* C"


def test_a_wrapped_paragraph_is_translated_whole():
    model = {"Title": "Titel", "The dog sees a red house.": "Der Hund sieht ein rotes Haus."}
    result = translated("a.txt", "Title\n\nThe dog sees\na red house.\n", model)
    assert result == "Titel\n\nDer Hund sieht\nein rotes Haus.\n"


def test_a_page_in_a_right_to_left_language_is_laid_out_so():
    result = translated("a.html", '<html lang="en">a', {"a": "b"}, languages=("en", "ar"))
    assert result == '<html lang="ar" dir="rtl">b'


def test_a_word_document_as_python_docx_writes_and_reads_it():
    document, file = docx.Document(), io.BytesIO()
    paragraph = document.add_paragraph("A ")
    for text, is_bold in (("r", True), ("ed", True), (" house", None)):
        paragraph.add_run(text).bold = is_bold
    document.add_table(1, 1).cell(0, 0).text = "Cell"
    document.sections[0].header.paragraphs[0].text = "Head"
    document.save(file)
    model = {"A <g1>red</g1> house": "Une maison <g1>rouge</g1>", "Cell": "<&>", "Head": "Tête"}
    data = translated("a.docx", file.getvalue(), model)

    result = docx.Document(io.BytesIO(data))
    runs = [(run.text, run.bold) for run in result.paragraphs[0].runs]
    assert runs == [("Une maison ", None), ("rouge", True)]
    assert result.tables[0].cell(0, 0).text == "<&>"
    assert result.sections[0].header.paragraphs[0].text == "Tête"
    changed = {name for name, _ in members(data).items() - members(file.getvalue()).items()}
    assert changed == {"word/document.xml", "word/header1.xml"}


def test_a_word_document_that_expands_without_end_is_refused():
    file = io.BytesIO(generated.docx(""))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/media/blank.bmp", bytes(32 << 20))
    with pytest.raises(UserError, match="expands more than 200-fold"):
        translated("a.docx", file.getvalue())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", b"a", "a.pdf is in no format that nmt can write back"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "a.docx is no sound DOCX document"),
        ("a.srt", b"Hello.", "a.srt, line 1: not a valid cue"),
        ("a.vtt", srt("a").encode(), "does not start with WEBVTT"),
        ("a.txt", b"a\ncaf\xe9", "a.txt, line 2: not UTF-8 text"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(name, content, message):
    with pytest.raises(UserError, match=message):
        translated(name, content, cipher)


@pytest.mark.parametrize(
    ("start", "kind"),
    [
        (srt("a").encode("utf-16"), "SRT subtitles"),
        (b"\xef\xbb\xbfWEBVTT\n", "WebVTT subtitles"),
        (b'# A comment\nmsgid ""\nmsgstr ""\n', "a PO catalogue"),
        (generated.xliff_1("").encode(), "XLIFF"),
        (b"<!DOCTYPE html>\n", "an HTML page"),
        (b"# Title\n\nText.\n", "Markdown"),
        (generated.docx(""), "a Word document"),
        (b"A <b>dog</b>.\n# 1 is at 10:00:00.\n- msgid is a word\nUse <html> here.\n", None),
    ],
)
def test_a_document_is_told_from_lines(start, kind):
    assert looks_like(start) == kind
