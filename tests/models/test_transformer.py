import math
import shutil

import pytest
import torch
from torch import nn

from nmt.data.batch import pad
from nmt.errors import UserError
from nmt.models import attention_kernels
from nmt.models.dropout import Dropout
from nmt.models.folder import TranslationModel
from nmt.models.weights import average_weights, save_weights
from nmt.text.vocabulary import BOS, EOS, PAD
from tests.toy import SWITCHES_ON, random_network

SOURCE = pad([[6, 7, 8, 9, 10], [11, 6]])
PREFIX = torch.tensor([[2, 7, 7, 9], [2, 8, 6, 10]])


def as_torch_layer(layer, kind, pre_norm, activation):
    """One of torch's own layers, with our layer's weights."""
    theirs = kind(16, 2, 24, 0.0, activation, batch_first=True, norm_first=pre_norm)
    own = layer.self_attention.block
    theirs.self_attn.in_proj_weight = own.query_key_value.weight
    theirs.self_attn.in_proj_bias = own.query_key_value.bias
    theirs.self_attn.out_proj = own.output
    theirs.linear1, _, theirs.linear2 = layer.feed_forward.block
    for number, residual in enumerate(layer.children(), 1):
        setattr(theirs, f"norm{number}", residual.norm)
    if kind is nn.TransformerDecoderLayer:
        cross, their = layer.cross_attention.block, theirs.multihead_attn
        their.in_proj_weight = nn.Parameter(torch.cat([cross.query.weight, cross.key_value.weight]))
        their.in_proj_bias = nn.Parameter(torch.cat([cross.query.bias, cross.key_value.bias]))
        their.out_proj = cross.output
    return theirs


@pytest.mark.parametrize("short", [128, 0], ids=["products", "fused"])
@pytest.mark.parametrize(
    ("norm", "name", "activation"),
    [("pre", "relu", "relu"), ("post", "swish", nn.functional.silu), ("pre", "gelu", "gelu")],
)
def test_it_computes_what_torchs_layers_do(monkeypatch, short, norm, name, activation):
    monkeypatch.setattr(attention_kernels, "_SHORT", short)
    network = random_network(norm=norm, activation=name)

    def embed(tokens):
        angles = [[p / 10_000 ** (i / 8) for i in range(8)] for p in range(tokens.size(1))]
        waves = torch.tensor([[*map(math.sin, row), *map(math.cos, row)] for row in angles])
        return network.embedding(tokens) * 4 + waves

    memory, x, padding = embed(SOURCE), embed(PREFIX), SOURCE == PAD
    for layer in network.encoder:
        theirs = as_torch_layer(layer, nn.TransformerEncoderLayer, norm == "pre", activation)
        memory = theirs(memory, src_key_padding_mask=padding)
    memory, causal = network.encoder_norm(memory), nn.Transformer.generate_square_subsequent_mask(4)
    for layer in network.decoder:
        theirs = as_torch_layer(layer, nn.TransformerDecoderLayer, norm == "pre", activation)
        x = theirs(x, memory, tgt_mask=causal, memory_key_padding_mask=padding)
    torch.testing.assert_close(network(SOURCE, PREFIX), network.decoder_norm(x))


@pytest.mark.parametrize("short", [128, 0], ids=["products", "fused"])
@pytest.mark.parametrize("options", [{}, SWITCHES_ON], ids=["plain", "compact"])
def test_cached_steps_equal_teacher_forcing(monkeypatch, short, options):
    monkeypatch.setattr(attention_kernels, "_SHORT", short)
    network = random_network(**options)
    expected = nn.functional.linear(network(SOURCE, PREFIX), *network.projection).log_softmax(-1)
    decoder = network.start(SOURCE, hypotheses=1)
    steps = torch.cat([decoder.step(tokens[:, None]) for tokens in PREFIX.T], dim=1)
    torch.testing.assert_close(steps, expected)
    # A method of a user's own may train through the steps.
    weights = [*network.parameters()]
    torch.testing.assert_close(*(torch.autograd.grad(x.mean(), weights) for x in (steps, expected)))


@pytest.mark.parametrize("size", [50_000, 3_000_000])
def test_dropout_has_its_rate_and_a_new_mask_each_time(size):
    torch.manual_seed(0)
    dropout, ones = Dropout(0.25), torch.ones(size)
    first, second = dropout(ones), dropout(ones, residual=ones) - 1
    assert first.unique().tolist() == pytest.approx([0, 4 / 3])
    assert (first == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(1 / 16, abs=0.01)
    assert dropout.eval()(ones).equal(ones)


def test_averaging(tmp_path):
    for name, value in {"a": 1.0, "b": 2.0, "c": 6.0}.items():
        save_weights({"w": torch.tensor([value, -value])}, tmp_path / name)
    assert average_weights(sorted(tmp_path.iterdir()))["w"].tolist() == [3, -3]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.json", b'{"format": 99}', "has format 99.*Upgrade nmt"),
        ("model.json", b"{", "is damaged"),
        ("model.safetensors", b"12345678 and no more", "cut short or damaged"),
        ("subwords.model", b"nonsense", "is damaged"),
        ("text.json", None, "it has no text.json"),
    ],
)
def test_a_faulty_model_folder_is_explained(model_folder, tmp_path, file, content, message):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    (folder / file).unlink()
    if content:
        (folder / file).write_bytes(content)
    with pytest.raises(UserError, match=message):
        TranslationModel.load(folder)


def test_a_blank_source_without_eos_has_something_to_attend_to():
    source, prefix = torch.tensor([[EOS, PAD]]), torch.tensor([[BOS]])
    assert random_network(source_eos=False)(source, prefix).isfinite().all()
