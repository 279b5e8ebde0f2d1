"""The search against plain enumeration, and whole documents whose links are known."""

from itertools import groupby
from random import Random

import numpy as np
import pytest

from benchmarks.alignment import read_gold, strict_scores
from nmt.alignment.aligner import align
from nmt.alignment.corridor import corridor
from nmt.alignment.lattice import SKIPS, Band, Lattice
from nmt.alignment.sentences import read_presplit
from nmt.corpus.opening import Source
from tests.alignment.documents import in_cyrillic, made_up

SHAPES = [*SKIPS, (1, 1), (1, 2), (2, 1)]


def ways_to(i, j, nodes):
    if (i, j) == (0, 0):
        yield []
    for shape, (a, b) in enumerate(SHAPES):
        if (i - a, j - b) in nodes:
            yield from ([*way, (nodes[i, j], shape)] for way in ways_to(i - a, j - b, nodes))


@pytest.mark.parametrize("seed", range(3))
def test_the_lattice_agrees_with_enumerating_every_way(seed):
    band = Band(np.array([0, 0, 1, 1, 3]), np.array([2, 3, 3, 4, 4]))
    nodes = {node: number for number, node in enumerate(zip(band.i, band.j, strict=True))}
    scores, gap = np.random.default_rng(seed).normal(size=(band.size, len(SHAPES))), -0.7
    ways, expected = list(ways_to(4, 4, nodes)), np.zeros(scores.shape)
    for way in ways:
        gaps = sum(is_gap for is_gap, _ in groupby(way, lambda move: move[1] < len(SKIPS)))
        expected[*zip(*way, strict=True)] += np.exp(sum(scores[m] for m in way) + gap * gaps)
    lattice, turned = Lattice(band, SHAPES), band.transposed()
    assert lattice.posteriors(scores, gap) == pytest.approx(expected / expected[-1].sum())
    assert lattice.best_path(scores) == max(ways, key=lambda way: sum(scores[m] for m in way))
    assert set(zip(turned.j, turned.i, strict=True)) == set(nodes)


def test_the_corridor_follows_a_long_gap_and_grows_linearly():
    sizes = []
    for count in (500, 2000):
        vectors = np.random.default_rng(0).normal(size=(count, 128)).astype("f")
        kept = np.r_[: count // 5, count // 2 : count]
        band = corridor(vectors[kept], vectors)
        assert (band.number(np.arange(len(kept)), kept) < band.size).all()
        sizes.append(band.size)
    assert sizes[1] < 4.4 * sizes[0]


def share_found(shapes, encoder, translate=str):
    document, expected = made_up(shapes, translate=translate)
    (links,) = align([document], encoder)
    for side, sentences in zip(("source", "target"), document, strict=True):
        assert [n for link in links for n in getattr(link, side)] == [*range(len(sentences))]
    found = {(link.source, link.target) for link in links}
    return np.mean([link in found for link in expected])


def mixed(count):
    return Random(1).choices([(1, 1), (1, 2), (2, 1), (3, 1)], [12, 2, 2, 1], k=count)


@pytest.mark.parametrize("method", ["encoder", "lexicon"])
def test_joined_sentences_and_missing_passages(method, request):
    encoder = request.getfixturevalue("encoder") if method == "encoder" else None
    shapes = [*mixed(30), *[(0, 1)] * 70, *mixed(40), *[(1, 0)] * 50, *mixed(30)]
    assert share_found(shapes, encoder) > 0.97


def test_a_lexicon_is_learnt_where_no_word_is_spelt_alike():
    assert share_found([*mixed(250), *[(0, 1)] * 15, *mixed(50)], None, in_cyrillic) > 0.95


@pytest.mark.parametrize(("method", "most"), [("encoder", 0.05), ("lexicon", 1 / 3)])
def test_unrelated_documents_give_few_likely_pairs(method, most, request):
    """Under a third of the links, `gather` warns of the document."""
    encoder = request.getfixturevalue("encoder") if method == "encoder" else None
    (source, _), (target, _) = (made_up([(1, 1)] * 60, seed)[0] for seed in (1, 2))
    (links,) = align([(source, target)], encoder)
    assert np.mean([link.score > 0.5 for link in links]) < most


@pytest.mark.parametrize("method", ["encoder", "lexicon"])
def test_every_sentence_of_odd_documents_is_in_one_link(method, request):
    encoder = request.getfixturevalue("encoder") if method == "encoder" else None
    sides = [[], [""], ["\u200b", "…", "Baba."], ["baba " * 2000], ["Same."] * 70]
    documents = [(source, target) for source in sides for target in sides]
    for (source, target), links in zip(documents, align(documents, encoder), strict=True):
        assert [i for link in links for i in link.source] == [*range(len(source))]
        assert [j for link in links for j in link.target] == [*range(len(target))]
        assert all(0 <= link.score <= 1 for link in links)


def test_strict_scores_count_lone_sentences_for_precision_alone():
    gold = {((0,), (0,)), ((1,), (1, 2)), ((2,), ())}
    found = {((0,), (0,)), ((1,), (1,)), ((), (2,)), ((2,), ())}
    assert strict_scores([found], [gold]) == (0.5, 0.5, 0.5)


def test_text_and_berg_without_an_encoder(public_data):
    if not (dev := public_data / "alignment/dev.defr").exists():
        pytest.skip("NMT_TEST_DATA has no alignment/")
    document = tuple(read_presplit(Source.at(dev.with_suffix(s))) for s in (".de", ".fr"))
    found = {(tuple(link.source), tuple(link.target)) for link in next(align([document], None))}
    assert strict_scores([found], [read_gold(dev)])[2] > 0.9
