from collections import Counter
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt import Translator
from nmt.models.folder import TranslationModel
from nmt.text import code_syntax
from nmt.text.pipeline import TextPipeline
from nmt.text.placeholders import SYMBOLS, Codes
from nmt.text.segment import Preparation
from nmt.text.vocabulary import PLACEHOLDERS

mask_pair = Preparation().pair


def symbols(text):
    """Digits stand for the symbols, to keep the cases readable."""
    return text.translate({ord(str(n + 1)): SYMBOLS[n] for n in range(9)})


@pytest.mark.parametrize(
    "code",
    [
        *("<b>", "</b>", "<br/>", "<br />", '<a href="x y" class=z>', "<g1>", "<0>", "<x:y/>"),
        *("%s", "%d", "%1$s", "%(name)s", "%.2f", "%lld", "%@", "%1", "%NAME%"),
        *("<input disabled>", '<a title="a > b" download>', "%hd", "%.*f", "{0, number}", "{ $x }"),
        *("{name}", "{0}", "{}", "{0:.2f}", "{{ limit }}", "${user.name}", "%{count}"),
        *("%r", "%(name)r", "%<count>d", "%%", "%L1", "$name", "$1", "$t(shop.item)", "&nbsp;"),
        *("&#8230;", "<_:input-1/>", "{n, plural, one {# ticket} other {# tickets}}", "\\n"),
        *("https://example.org/a_(b)?x=1#y", "help@example.org", "/etc/fstab", "~/.config"),
        *("$HOME/.config", "C:\\Program Files\\nmt", "src/main.py", "www.example.org"),
    ],
)
def test_what_is_a_code(code):
    assert Codes(f"a {code} b").codes == [code]


@pytest.mark.parametrize(
    "text",
    [
        "5% of",
        "50%ige",
        "a < b and c > d",
        "<3",
        "{a b}",
        "%C3%A4",
        "$5.50",
        "and/or",
        "R&D",
        "km/h",
        "e.g.",
    ],
)
def test_what_is_not(text):
    assert Codes(text).masked == text


@given(st.lists(st.sampled_from([*"a .<>%s{}$/@1\\", "www.", "io", SYMBOLS[0], SYMBOLS[-1]])))
def test_the_quick_test_skips_no_line_with_a_code(parts):
    text = "".join(parts)
    assert code_syntax._MAY_HAVE_CODES.search(text) or not code_syntax._CODE.search(text)


def test_a_target_takes_the_sources_numbers():
    assert mask_pair("<b>%s</b> of %s {x}", "{x}: %s von <b>%s</b>") == (
        symbols("123 of 4 5"),
        symbols("5: 2 von 143"),
    )


@pytest.mark.parametrize(
    ("source", "target", "masked"),
    [
        ("%s of %s", "%2$s von %1$s", "2 von 1"),
        ('<a href="/en">x</a><br>', '<a href="/de">y</a><br/>', "1y23"),
        ("Press <Enter>", "<Eingabe> drücken", "<Eingabe> drücken"),
        ("%dx%d", "%dx%d", "1x2"),
    ],
)
def test_what_translators_do_to_codes(source, target, masked):
    assert mask_pair(source, target)[1] == symbols(masked)


@pytest.mark.parametrize(
    ("source", "output", "expected", "repairs"),
    [
        ("a <b>b</b> {x}", "3 1B2 A", "{x} <b>B</b> A", 0),
        ("aa {x} bb", "AA BB", "AA {x} BB", 1),
        ("<p>aa bb.</p>", "AA BB.", "<p>AA BB.</p>", 2),
        ("aa <b>bb</b> cc", "AA BB CC", "AA <b>BB</b> CC", 2),
        ("a {x}", "1 A 1 5", "{x} A", 2),
        ("a <b>b</b>", "A 2B1", "A <b>B</b>", 1),
        ("<b>a</b> <i>b</i>", "1A 3B2 C4", "<b>A <i>B</i> C</b>", 1),
        ("%s has %d", "2 hat 1", "%s hat %d", 1),
        ("%1$s has %2$d", "2 hat 1", "%2$d hat %1$s", 0),
        ("plain", "<Eingabe> 1", "<Eingabe>", 1),
        ("<b>a</b>", "1<b>A2", "<b>A</b>", 1),
    ],
)
def test_restoring_repairs_what_the_model_got_wrong(source, output, expected, repairs):
    assert Codes(source).restore(symbols(output)) == (expected, repairs)


MARKUP = st.recursive(
    st.sampled_from(["word ", "%s", "{n} ", "<br/>"]),
    lambda inner: st.tuples(st.sampled_from("abi"), st.lists(inner, max_size=4)).map(
        lambda tag: f"<{tag[0]}>{''.join(tag[1])}</{tag[0]}>"
    ),
    max_leaves=40,
)


@given(st.lists(MARKUP, max_size=5), st.lists(st.sampled_from([*SYMBOLS[:12], "Wort", " ", "%s"])))
def test_any_output_ends_with_each_code_once_and_well_nested(parts, output):
    codes = Codes("".join(parts))
    text, _ = codes.restore("".join(output))
    assert Counter(Codes(text).codes) == Counter(codes.codes)
    assert "".join(ElementTree.fromstring(f"<r>{text}</r>").itertext()).count(
        "Wort"
    ) == output.count("Wort")


@pytest.fixture(scope="module")
def text(prepared):
    plain = TextPipeline.load(prepared.text)
    return TextPipeline(*(replace(c, placeholders=True) for c in (plain.source, plain.target)))


def test_symbols_have_reserved_ids_and_keep_their_spacing(text):
    line = "The <b>dog</b> (%s), {n}x."
    ids, _ = text.encode_pair(line, "")
    assert [i for i in ids if i < PLACEHOLDERS.stop] == list(PLACEHOLDERS[:4])
    assert Codes(line).restore(text.source.decode(ids)) == (line, 0)


def test_a_model_that_never_saw_a_code_still_returns_each_once(text, model_folder, tmp_path):
    replace(TranslationModel.load(model_folder), text=text).save(tmp_path)
    sources = ["<p>The <b>dog</b> sees %s.</p>", "<br/>" * 30, "The dog sees a cat."]
    found = [best for (best,) in Translator(tmp_path).nbest(sources, 1)]
    assert [Counter(Codes(t.text).codes) for t in found] == [
        Counter(Codes(s).codes) for s in sources
    ]
    assert [bool(t.repairs) for t in found] == [True, False, False]  # codes alone need no model
