import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import CHRF, TER

from nmt.errors import UserError
from nmt.metrics.rouge_l import RougeL
from nmt.scoring.scorer import Scorer, sort_key
from nmt.settings.decoding import Scoring


def bleu(hypotheses, references, language="en", **settings):
    return Scorer(references, language, Scoring(**settings))(hypotheses)[0]


def test_bleu_worked_out_on_paper():
    # Precisions 4/5, 3/4, 2/3 and 1/2; five words against six.
    expected = 100 * math.exp(1 - 6 / 5) * (1 / 5) ** 0.25
    assert bleu(["a b c d x"], [["a b c d e f"]]).score == pytest.approx(expected)
    assert bleu(["A B c d x"], [["a b c d e f"]], lowercase=True).score == pytest.approx(expected)


def test_a_blank_second_reference_does_not_lift_the_brevity_penalty():
    reference = ["a b c d e f g h i j k l"]
    assert bleu(["a b c d"], [reference, [""]]).score == bleu(["a b c d"], [reference]).score


@pytest.mark.parametrize(
    ("language", "tokenizer"),
    [
        *[(code, "zh") for code in ("zh", "zh-TW", "cmn", "zho_Hans")],
        *[("ja", "ja-mecab"), ("JPN", "ja-mecab"), ("ko_KR", "ko-mecab")],
        *[("th", "char"), ("khm", "char"), ("de", "13a"), ("my_own_name", "13a")],
    ],
)
def test_the_tokeniser_follows_the_language(language, tokenizer):
    assert f"tok:{tokenizer}" in bleu(["a"], [["a"]], language).signature


def test_merit_prefers_low_loss_and_breaks_ties_with_it():
    good, poor = {"bleu": 0.0, "loss": 2.0}, {"bleu": 0.0, "loss": 3.0}
    assert sort_key("bleu", good) > sort_key("bleu", poor)
    assert sort_key("bleu", poor | {"bleu": 1.0}) > sort_key("bleu", good)
    assert sort_key("loss", good) > sort_key("loss", poor | {"bleu": 1.0})


@pytest.mark.parametrize(("language", "line"), [("jp", "犬が走る。"), ("kr", "개가 달린다")])
def test_a_countrys_code_does_not_give_a_silent_zero(language, line):
    with pytest.raises(UserError, match="Set the language to zh, ja or ko"):
        bleu([line], [[line]], language)
    assert bleu([line], [[line]], language, tokenizer="char").score == pytest.approx(100)


def scores(hypotheses, references, *metrics, **settings):
    return [
        s.score
        for s in Scorer(references, "en", Scoring(metrics=list(metrics), **settings))(hypotheses)
    ]


def test_matches_worked_out_on_paper():
    # The nearest references share "a c d" of 4 and 5 words, and everything.
    references = [["a c x d y", "e f."], ["z", "E f"]]
    found = scores(["a b c d", "e f ."], references, "rouge_l", "exact_match", "word_accuracy")
    assert found == pytest.approx([100 * (6 / 9 + 1) / 2, 50, 100 * (2 / 5 + 1) / 2])


@given(*[st.lists(st.sampled_from("abc"), min_size=1, max_size=9)] * 2)
def test_rouge_l_has_the_longest_common_subsequence(one, other):
    row = [0] * (len(other) + 1)
    for word in one:
        above, row = row, [0]
        for j, theirs in enumerate(other):
            row.append(above[j] + 1 if word == theirs else max(above[j + 1], row[j]))
    assert RougeL.compare(one, other) == pytest.approx(2 * row[-1] / (len(one) + len(other)))


def test_ter_and_chrf_with_words_are_sacrebleus():
    lines, references = ["the cat sat down", "a b"], [["The cat sat.", "b a c"], ["cat", "a c"]]
    expected = [m.corpus_score(lines, references).score for m in (TER(), CHRF(word_order=2))]
    assert scores(lines, references, "ter", "chrf++") == expected
    assert sort_key("ter", {"ter": 10, "loss": 2}) > sort_key("ter", {"ter": 20, "loss": 1})


def test_an_unknown_word_never_matches_and_references_can_be_rejoined():
    assert scores(["a ⁇"], [["a ⁇"]], "word_accuracy") == [50]
    assert scores(["Hunde bellen"], [["Hun@@ de bellen"]], "exact_match", rejoin=True) == [100]


def test_a_reference_that_rejoins_to_nothing_is_a_blank_one():
    assert bleu(["a b c d", ""], [["▁a ▁b ▁c ▁d", "▁"]], rejoin=True).score == pytest.approx(100)
