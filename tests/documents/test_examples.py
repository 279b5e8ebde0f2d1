"""Subtitles, pages, Word documents and plain text, with the exact result for each."""

import html
import inspect
import io
import re
import textwrap
import zipfile

import docx
import pytest

from nmt.documents import templates
from nmt.documents.document import Document
from nmt.documents.files import File
from nmt.documents.formats import extract
from nmt.documents.recognizing import looks_like
from nmt.documents.segments import Targets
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
    ("name", "source"),
    [
        ("a.md", '=== "«a»"\n\n    «b»\n\n    ```\n    c\n    ```\n\n=== "«d»"\n    - «e»\n\n«f»'),
        ("a.md", "«a»\n: «b»\n\n«c»\n:   «d»\n\n    «e»\n"),
        ("a.md", '<Tabs>\n  <TabItem value="a" label="«b»">\n    «c»\n  </TabItem>\n</Tabs>\n'),
        ("a.md", "<Tip>\n\n«a»\n\n</Tip>\n\n    code\n"),
        ("a.mdx.d/a.md", "«a»\n\n    code\n"),
        ("a.md", "{% highlight c %}\nint a;\n\nint b;\n{% endhighlight %}\n«c»"),
        ("a.md", "{{< highlight go >}}\nvar a\n{{< /highlight >}}\n\n«b» {% if c % 2 %} «d»"),
        ("a.md", "\\[\na = b\n\\]\n\n\\begin{align*}\nc\n\\end{align*}\n\n«d»"),
        ("a.md", r"«a» \(b + c\) «d» \(\sin x\) «e» ++ctrl+c++ «f»~2~"),
        ("a.md", "*[HTML]: Hyper Text\n\n::: a.b\n    options:\n      c: true\n\n«d»"),
        ("a.html", '<button><i class="a material-icons">home</i> «b»</button>'),
        ("a.html", "<p>«a» {# b #} «c» {% if d % 2 %} «e» {{ f({g: 1}) }} «h»"),
        ("a.html", '<track label="«a»"><th abbr="«b»" aria-description="«c»" data-d="e">'),
        ("a.html", '<meta name="keywords" content="«a»"><meta name="robots" content="all">'),
        ("a.html", '<html lang="{{ a }}">«b»'),
        ("a.html", '<a lang="en" hreflang="en">English</a> <a hreflang="fr">«a»</a>'),
        ("a.txt", "a) «c»\n(b) «d»\n"),
    ],
)
def test_only_the_words_in_guillemets_are_translated(name, source):
    parts = re.split("[«»]", source)
    expected = "".join(cipher(part) if index % 2 else part for index, part in enumerate(parts))
    assert html.unescape(translated(name, "".join(parts))) == expected


@pytest.mark.parametrize(
    ("name", "source", "texts"),
    [
        ("a.txt", "milk and honey\nfresh bread\neggs", ["milk and honey", "fresh bread", "eggs"]),
        ("a.html", "<a href=a>Home</a> | <a href=b>About</a>", ["Home", "About"]),
        ("a.md", r"Call \(or write to\) us.", ["Call (or write to) us."]),
        ("a.srt", srt("No!", "No!", "No!"), ["No!", "No!", "No!"]),
    ],
)
def test_what_a_model_is_given(name, source, texts):
    assert [segment.text for segment in extract(File(name, source.encode())).segments] == texts


def test_a_code_that_the_translator_put_back_is_kept_apart_from_words():
    model = {"Figure <x1/>: a duck": "Bild: <x1/>eine Ente"}
    result = translated("a.md", "Figure `1`: a duck", model, flags=("repaired_code",))
    assert result == "Bild: `1` eine Ente"


def test_rolling_captions_translate_each_line_once():
    def vtt(*texts):
        return f"WEBVTT\n\n{srt(*texts)}".replace(",", ".")

    first, second = "we have<00:00:01.500><c> seen</c>", "the<00:00:03.500><c> dog</c>"
    source = vtt(first, "we have seen", f"we have seen\n{second}", "the dog")
    result = translated("a.vtt", source, {"we have seen the dog": "wir sahen ja den Hund"})
    assert result == vtt("wir sahen ja", "wir sahen ja", "wir sahen ja\nden Hund", "den Hund")


def test_each_translated_element_states_the_target_language():
    page = '<body lang="{0}"><p lang="{0}">{1}<p lang="fr">1<p lang="en-US" translate="no">a'
    assert translated("a.html", page.format("en-US", "a")) == page.format("de", "а")


def test_comments_and_descriptions_of_pictures_in_a_word_document():
    def document(text):
        pictures = f'<docPr name="a" descr="{text}" title="{text}"/><docPr descr="C:\\a b.png"/>'
        comment = f'<w:p><w:r><w:t xml:space="preserve">{text}</w:t></w:r></w:p>'
        body = f"<w:p><w:r><w:drawing>{pictures}</w:drawing></w:r></w:p>"
        return generated.docx(body, comments=f"<w:comment>{comment}</w:comment>")

    assert members(translated("a.docx", document("cat"))) == members(document("цат"))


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
        ("a.pdf", b"a", "a.pdf is not in a document format"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "a.docx is not a valid DOCX document"),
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


def test_the_format_in_the_docstring_of_document_works():
    names = vars(templates) | {"Document": Document}
    exec(textwrap.dedent(inspect.getdoc(Document).partition("`key=value`:")[2]), names)
    document = names["Properties"](File("a.properties", b"# Note\nhi=Hello you\r\nn=1\n"), None)
    targets = Targets({s: s.restore(s.text.upper()) for s in document.segments})
    assert document.merge(targets) == b"# Note\nhi=HELLO YOU\r\nn=1\n"
