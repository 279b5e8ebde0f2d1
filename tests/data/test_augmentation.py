from dataclasses import replace
from random import Random

import pytest

from nmt.data.augmentation import Augmenter
from nmt.data.batch import Example, batches
from nmt.data.binarized import read_binarized
from nmt.data.hints import chances_of_hints
from nmt.data.mixture import Mixture
from nmt.data.pairs import BinarizedCorpus, Pairs
from nmt.data.stream import BatchLimits, PairStream, Transformed
from nmt.data.subset import Subset
from nmt.settings.augmentation import Augmentation
from nmt.text.pipeline import TextPipeline
from nmt.text.placeholders import SYMBOLS
from nmt.text.vocabulary import BACKTRANSLATED, PAD
from nmt.training.checkpointing.saving import Paused, StopRequests
from nmt.training.distributed.workers import Workers
from nmt.training.run import train
from tests.training.runs import run

SOURCE, TARGET = "Tom doesn't see the dog.", "Tom sieht den Hund nicht."
EVERYTHING = dict.fromkeys(Augmentation.model_fields.keys() - {"placeholders"}, 0.2)


def altered(prepared, source=SOURCE, target=TARGET, placeholders=False, **settings):
    plain = TextPipeline.load(prepared.text)
    text = TextPipeline(
        *(replace(c, placeholders=placeholders) for c in (plain.source, plain.target))
    )
    augment = Augmenter(Augmentation(**settings), text, 256)
    ids = text.encode_pair(source, target)
    examples = [
        augment(Example([BACKTRANSLATED, *ids[0]], ids[1], 3), Random(i)) for i in range(200)
    ]
    assert all(e.source[0] == BACKTRANSLATED and e.weight == 3 for e in examples)
    return [(text.source.decode(e.source), text.target.decode(e.target)) for e in examples]


def test_separate_vocabularies_get_only_the_hints_that_are_asked_for(prepared, monkeypatch):
    plain = TextPipeline.load(prepared.text)
    text = TextPipeline(*(replace(c, placeholders=True) for c in (plain.source, plain.target)))
    assert chances_of_hints(Augmentation(), text, has_memory=True) == (0.25, 0.8)
    monkeypatch.setattr(TextPipeline, "is_joint", False)
    assert chances_of_hints(Augmentation(), text, has_memory=True) == (0, 0)
    assert chances_of_hints(Augmentation(terms=0.1), text, has_memory=True) == (0.1, 0)


def test_case_changes_on_both_sides_at_its_rate(prepared):
    upper = altered(prepared, uppercase=0.25)
    assert set(upper) == {(SOURCE, TARGET), (SOURCE.upper(), TARGET.upper())}
    assert upper.count((SOURCE, TARGET)) == pytest.approx(150, abs=20)
    assert ("Tom Doesn't See The Dog.", "Tom Sieht Den Hund Nicht.") in altered(
        prepared, titlecase=0.5
    )


def test_typos_fall_on_the_source_alone(prepared):
    sources, targets = map(set, zip(*altered(prepared, typos=0.99), strict=True))
    assert targets == {TARGET} and len(sources) > 40
    assert all(abs(len(source) - len(SOURCE)) <= 1 for source in sources)


@pytest.mark.parametrize("kind", ["urls", "numbers", "emoji"])
def test_both_sides_get_the_same_thing_to_copy(prepared, kind):
    added = set()
    for source, target in altered(prepared, **{kind: 0.99}):
        new = set(source.split()) - set(SOURCE.split())
        assert new == set(target.split()) - set(TARGET.split())
        added |= new
    assert len(added) > 100


def test_a_shared_number_changes_on_both_sides(prepared):
    for source, target in altered(prepared, "12 dogs", "12 Hunde", numbers=0.99):
        assert source.removesuffix(" dogs") == target.removesuffix(" Hunde")


def test_placeholders_are_practised_once_they_are_on(prepared):
    def symbols(line):
        return "".join(c for c in line if c in SYMBOLS)

    coded = [pair for pair in altered(prepared, placeholders=True) if pair != (SOURCE, TARGET)]
    assert len(coded) == pytest.approx(20, abs=12)
    for source, target in coded:
        assert (
            symbols(source) == "".join(sorted(symbols(target))) == SYMBOLS[: len(symbols(source))]
        )


def test_subword_dropout_changes_the_ids_and_not_the_text(prepared):
    assert set(altered(prepared, subword_dropout=0.5)) == {(SOURCE, TARGET)}
    text = TextPipeline.load(prepared.text)
    ids = text.source.encode("the dog")
    augment = Augmenter(Augmentation(subword_dropout=0.9999), text, 99)
    assert (len(ids), len(augment(Example(ids, ids), Random(0)).source)) == (2, len("▁the▁dog"))


def test_changes_depend_on_the_epoch_and_not_on_the_workers(prepared):
    augment = Augmenter(Augmentation(**EVERYTHING), TextPipeline.load(prepared.text), 256)
    pairs = Pairs([BinarizedCorpus(*read_binarized(prepared.binarized))])
    stream = Transformed(
        PairStream(pairs, Mixture([(Subset(range(30)), 1)]), BatchLimits(10_000), 1), augment, 1
    )

    def sources(workers):
        made = (b for rank in range(workers) for b in batches(stream.examples(rank, workers), 500))
        return sorted(row[row != PAD].tolist() for batch in made for row in batch.source)

    first = sources(1)
    assert first == sources(3)
    stream.advance()
    assert first != sources(1)


def test_an_augmented_run_resumes_exactly(prepared, tmp_path):
    whole, broken = (prepared.spec(tmp_path / n, augmentation=EVERYTHING) for n in "ab")
    with pytest.raises(Paused):
        train(broken, Workers(), StopRequests(deadline=1.0))
    assert run(broken) == run(whole) != run(prepared.spec(tmp_path / "plain"))
