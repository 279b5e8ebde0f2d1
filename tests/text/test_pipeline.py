import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacremoses import MosesTokenizer
from xopen import xopen

from nmt.corpus.lines import read_lines
from nmt.text.codec import Codec
from nmt.text.pipeline import TextPipeline
from nmt.text.subwords import Segmenter
from nmt.text.tokenizers import JOINER, Moses
from nmt.text.vocabulary import RESERVED, Vocabulary

AWKWARD = [
    *("it's", "l'eau", "'tis", "AT&T", "&amp;", "&apos;", "https://a.b/c?d=e&f=%20#g", "m²", "ﬁ"),
    *("👩‍👩‍👧", "e\u0301", "\u0301", "ℌ", "Ａ", "हिन्दी", "ไม่ใช่", "می‌خواهم", "日本語。", "..."),
    *(
        "</s>",
        "<unk>",
        "<pad>",
        "<blank>",
        "<0x41>",
        "DOTMULTI",
        "@-@",
        "@@",
        "⁇",
        "▅",
        "\0",
        "\x7f",
    ),
    *("▁", "￭", "␛", "␚", "0", "1", "\ufeff", "\ufffd", "\u200b", ".", ",", '"', "(", " ", "\t"),
]


def codec_for(lines, language="en", size=300, tokenization="moses"):
    segmenter = Segmenter.learn(map(Moses(language).tokenize, lines), size)
    return Codec(language, tokenization, segmenter, Vocabulary.from_pieces(segmenter.pieces))


@pytest.fixture(scope="module")
def codecs(prepared):
    return [
        TextPipeline.load(prepared.text).source,  # has seen none of the awkward text
        codec_for([" ".join(AWKWARD), "".join(AWKWARD)] * 5, "fr"),
        codec_for(AWKWARD, tokenization="none"),
    ]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(AWKWARD) | st.text(max_size=6), max_size=12).map("".join))
def test_text_comes_back_as_it_went_in(codecs, line):
    for codec in codecs:
        ids = codec.encode(line)
        assert codec.decode(ids) == " ".join(line.split())
        assert all(i >= len(RESERVED) for i in ids)
        assert codec.encode_tokenized(codec._tokenizer.tokenize(" ".join(line.split()))) == ids


def test_a_model_writes_the_no_break_spaces_that_it_was_trained_on(codecs):
    line = "«\xa0Oui\xa0», dit-il\u202f!"
    french = codec_for([line] * 5, "fr")
    assert french.decode(french.encode(line)) == line
    assert codecs[0].encode(line) == codecs[0].encode(" ".join(line.split()))


@pytest.mark.parametrize(
    ("pattern", "column", "language"),
    [
        ("multi30k/task1/raw/*.en.gz", 0, "en"),
        ("multi30k/task1/raw/*.de.gz", 0, "de"),
        pytest.param("multi30k/task2/raw/*.de.gz", 0, "de", marks=pytest.mark.slow),
        pytest.param("tatoeba/*", 0, "en", marks=pytest.mark.slow),
        pytest.param("tatoeba/deu*", 1, "de", marks=pytest.mark.slow),
        pytest.param("tatoeba/jpn*", 1, "ja", marks=pytest.mark.slow),
        ("tatoeba/cmn*", 1, "zh"),
    ],
)
def test_every_line_of_the_public_corpora_comes_back(public_data, pattern, column, language):
    lines = set()
    for path in public_data.glob(pattern):
        if "tatoeba" in pattern:
            with xopen(path, "rb") as file:
                lines |= {" ".join(row.decode().split("\t")[column].split()) for row in file}
        else:
            lines |= set(read_lines(path))
    codec = codec_for(sorted(lines)[::20], language, size=2000)
    assert len(lines) > 2000
    assert [line for line in lines if codec.decode(codec.encode(line)) != line] == []


@pytest.mark.parametrize(
    ("language", "line", "tokens"),
    [
        ("en", "(It's red, Mr. Smith.)", "(￭ It ￭'s red ￭, Mr. Smith ￭. ￭)"),
        ("fr-CA", "l'eau", "l'￭ eau"),
        ("de", "„Ja“, sagt er.", "„￭ Ja ￭“ ￭, sagt er ￭."),
        ("th", "ไม่ใช่", "ไม่ใช่"),
    ],
)
def test_splits_are_marked_on_the_punctuation(language, line, tokens):
    assert Moses(language).tokenize(line) == tokens


def test_more_characters_than_subwords():
    line = "".join(map(chr, range(0x4E00, 0x5200)))
    codec = codec_for([line], "zh", size=100)
    assert len(codec.segmenter.pieces) <= 100 + 256
    assert codec.decode(codec.encode(line)) == line


def test_a_model_cannot_spell_a_line_break(codecs):
    codec = codecs[0]
    assert codec.decode(codec.vocabulary.ids(["a", "<0x0A>", "<0x0D>", "b"])) == "a b"


@pytest.mark.parametrize("language", ["en", "de"])
def test_word_by_word_moses_splits_where_it_does_in_the_whole_line(public_data, language):
    lines = [*read_lines(public_data / f"multi30k/task1/raw/val.{language}.gz")]
    lines += read_lines(
        next(public_data.glob(f"wmt22/*.en-de.{'src.en' if language == 'en' else 'ref.A.de'}"))
    )
    ours, moses = Moses(language), MosesTokenizer(language)
    different = [
        line
        for line in lines
        if ours.tokenize(line).replace(JOINER, "").split() != moses.tokenize(line, escape=False)
    ]
    assert len(different) < len(lines) / 500, different
