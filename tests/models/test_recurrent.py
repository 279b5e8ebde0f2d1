import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from nmt.data.batch import pad
from nmt.models.attention_scores import ATTENTION_SCORES
from nmt.models.combined import Combined
from nmt.models.rnn import RecurrentLayer, cell_step
from tests.toy import random_network


@pytest.mark.parametrize(
    ("name", "kind"), [("rnn", nn.RNNCell), ("gru", nn.GRUCell), ("lstm", nn.LSTMCell)]
)
def test_cells_are_torchs(name, kind):
    cell, x, state, memory = kind(3, 4), torch.randn(5, 3), torch.randn(5, 4), torch.randn(5, 4)
    given, own = x @ cell.weight_ih.T + cell.bias_ih, state @ cell.weight_hh.T + cell.bias_hh
    expected = cell(x, (state, memory)) if name == "lstm" else (cell(x, state), memory)
    torch.testing.assert_close(cell_step(name, given, own, state, memory), expected)


def test_a_layer_is_torchs_on_packed_sequences():
    ours = RecurrentLayer("gru", 3, 8, True)
    theirs = nn.GRU(3, 4, batch_first=True, bidirectional=True)
    directions = zip(ours.directions, ("", "_reverse"), strict=True)
    theirs.load_state_dict({k + end: v for d, end in directions for k, v in d.state_dict().items()})
    x, lengths = torch.randn(3, 5, 3), torch.tensor([5, 3, 1])
    packed, last = theirs(pack_padded_sequence(x, lengths, batch_first=True))
    outputs, final = ours(x, lengths)
    real = torch.arange(5) < lengths[:, None]
    torch.testing.assert_close(
        outputs[real], pad_packed_sequence(packed, batch_first=True)[0][real]
    )
    torch.testing.assert_close(final, torch.cat(tuple(last), dim=-1))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("cell", ["rnn", "gru", "lstm"])
def test_a_layer_trains_under_autocast_on_any_cpu(cell, dtype):
    layer, x, lengths = RecurrentLayer(cell, 4, 8, True), torch.randn(2, 5, 4), torch.tensor([5, 3])
    with torch.autocast("cpu", dtype):
        outputs = layer(x, lengths)[0].float()
    torch.testing.assert_close(outputs, layer(x, lengths)[0], atol=0.05, rtol=0)
    outputs.sum().backward()
    assert all(parameter.grad.any() for parameter in layer.parameters())


FORMULAS = {
    "dot": lambda a, s, h: s @ h,
    "general": lambda a, s, h: s @ a.key.weight @ h,
    "scaled_general": lambda a, s, h: a.gain[0] * s @ a.key.weight @ h,
    "additive": lambda a, s, h: a.direction @ (a.key.weight @ h + a.query.weight @ s).tanh(),
    "normed_additive": lambda a, s, h: (
        (a.gain * a.direction / a.direction.norm())
        @ (a.key.weight @ h + a.query.weight @ s + a.bias).tanh()
    ),
}


@pytest.mark.parametrize("name", ATTENTION_SCORES)
def test_each_attention_is_its_formula(name):
    alignment, states, encoded = ATTENTION_SCORES[name](4), torch.randn(2, 4), torch.randn(3, 4)
    for parameter in alignment.parameters():
        nn.init.normal_(parameter)
    expected = [FORMULAS[name](alignment, s, h) for s in states for h in encoded]
    scores = alignment(states[None], alignment.keys(encoded[None]))
    torch.testing.assert_close(scores.flatten(), torch.stack(expected))


def test_a_reversed_source_keeps_eos_last_and_its_attention_in_the_given_order():
    plain, backwards = random_network(), random_network(reverse_source=True)
    source = pad([[6, 7, 8], [9, 10]])
    turned = pad([[8, 7, 6], [10, 9]])
    prefix = torch.tensor([[2, 6]] * 2)
    torch.testing.assert_close(backwards(source, prefix), plain(turned, prefix))
    expected = plain.attention(turned, prefix)[0][:, [2, 1, 0, 3]]
    torch.testing.assert_close(backwards.attention(source, prefix)[0], expected)


def test_without_eos_the_encoder_sees_the_words_alone():
    prefix = torch.tensor([[2, 6]])
    without = random_network(source_eos=False)(pad([[6, 7]]), prefix)
    torch.testing.assert_close(without, random_network()(torch.tensor([[6, 7]]), prefix))


@pytest.mark.parametrize("method", ["mean", "gated", "bottleneck"])
def test_a_combination_starts_as_the_mean_of_its_members_logits(method):
    members = [random_network(seed=seed) for seed in (1, 2)]
    combined = Combined([random_network(), random_network()], method, width=16)  # the rank is 12
    combined.take_over(members)
    inputs = pad([[6, 7]]), torch.tensor([[2, 6, 9]])
    first, second, both = (
        nn.functional.linear(n(*inputs), *n.projection) for n in (*members, combined)
    )
    torch.testing.assert_close(both, (first + second) / 2)
