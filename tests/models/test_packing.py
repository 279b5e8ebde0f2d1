"""Packed sentences give what padded ones do."""

from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt.data.batch import Batch, Example
from nmt.text.vocabulary import PAD
from nmt.training.objectives import CrossEntropy, features_of
from tests.toy import random_network

BATCH = Batch.of([Example([6, 7, 8, 9], [7]), Example([8], [9, 10, 11])])
sentences = st.lists(st.integers(6, 11), max_size=9)


@settings(max_examples=25)
@given(
    pairs=st.lists(st.tuples(sentences, sentences), min_size=1, max_size=5),
    norm=st.sampled_from(["pre", "post"]),
    reverse=st.booleans(),
)
def test_packed_features_and_gradients_are_the_padded_ones(pairs, norm, reverse):
    network = random_network(norm=norm, reverse_source=reverse).double()
    batch = Batch.of([Example(*pair) for pair in pairs])
    packed, packing = features_of(network, batch)
    padded = network(batch.source, batch.prefix)[batch.target != PAD]
    assert packing is not None
    torch.testing.assert_close(packed, padded)
    weights, direction = [*network.parameters()][1:], torch.randn_like(padded)  # no output bias
    torch.testing.assert_close(
        *(torch.autograd.grad(x, weights, direction) for x in (packed, padded))
    )


def test_no_layer_computes_on_padding():
    network, rows = random_network(), []
    for stack in (network.encoder, network.decoder):
        stack[0].feed_forward.register_forward_hook(lambda _, x, y: rows.append(y.shape[:-1]))
    CrossEntropy()(network, BATCH)
    assert rows == [(5 + 2,), (2 + 4,)]


@pytest.mark.parametrize("side", ["source", "target"])
def test_a_sentence_that_a_method_has_masked_inside_stays_padded(side):
    masked = getattr(BATCH, side).index_fill(1, torch.tensor([1]), PAD)
    assert features_of(random_network(), replace(BATCH, **{side: masked}))[1] is None


def test_a_plugins_hook_on_the_network_sees_padded_features():
    network, shapes = random_network(), []
    network.register_forward_hook(lambda _, inputs, features: shapes.append(features.shape))
    CrossEntropy()(network, BATCH)
    assert shapes == [(2, 4, 16)]
