"""Packed sentences give what padded ones do."""

from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt.data.batch import Batch, Example, lengths_of
from nmt.text.vocabulary import PAD
from nmt.training.update.objectives import CrossEntropy, features_of
from tests.toy import SWITCHES_ON, random_network

BATCH = Batch.of([Example([6, 7, 8, 9], [7]), Example([8], [9, 10, 11])])
sentences = st.lists(st.integers(6, 11), max_size=9)


@settings(max_examples=25)
@given(
    pairs=st.lists(st.tuples(sentences, sentences), min_size=1, max_size=5),
    norm=st.sampled_from(["pre", "post"]),
    reverse=st.booleans(),
    options=st.sampled_from([{}, SWITCHES_ON]),
)
def test_packed_features_and_gradients_are_the_padded_ones(pairs, norm, reverse, options):
    network = random_network(norm=norm, reverse_source=reverse, **options).double()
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
    rows = []

    def note(module, inputs, output):
        if isinstance(module, torch.nn.ReLU):
            rows.append(output.shape[:-1])

    with torch.nn.modules.module.register_module_forward_hook(note):
        CrossEntropy()(random_network(), BATCH)
    assert rows == [(5 + 2,)] * 2 + [(2 + 4,)] * 2


@pytest.mark.parametrize("side", ["source", "target"])
def test_a_sentence_that_a_method_has_masked_inside_stays_padded(side):
    masked = getattr(BATCH, side).index_fill(1, torch.tensor([1]), PAD)
    assert features_of(random_network(), replace(BATCH, **{side: masked}))[1] is None


@pytest.mark.parametrize("how", ["hook", "hook on a layer", "wrapper"])
def test_a_plugin_that_watches_the_network_sees_padded_features(how):
    network, seen = random_network(), []
    if how == "wrapper":
        plain = network.forward
        network.forward = lambda *inputs: seen.append(plain(*inputs)) or seen[-1]
    else:
        module = network if how == "hook" else network.decoder[0]
        module.register_forward_hook(lambda _, inputs, features: seen.append(features))
    CrossEntropy()(network, BATCH)
    assert [features.shape for features in seen] == [(2, 4, 16)]


def test_a_batch_that_moved_in_inference_mode_stays_padded():
    with torch.inference_mode():
        assert lengths_of(BATCH.to(torch.device("meta"))) is None
