"""Exporting a model to CTranslate2."""

from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from nmt.data.shortlist import Shortlist
from nmt.errors import UserError
from nmt.extras import require
from nmt.models.attention import NORM_EPSILON
from nmt.models.description import DESCRIPTION, FORMAT, saved_decoding
from nmt.models.exports import MAX_POSITIONS, describe, names_in, write_shortlist
from nmt.models.folder import TranslationModel
from nmt.models.positions import ROTARY_BASE, sinusoids
from nmt.models.transformer import Transformer, TransformerShape
from nmt.settings.named_models import export_problem
from nmt.storage import read_json
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import BOS, EOS, UNK

_LARGEST_WEIGHT = 63


@torch.no_grad()
def export(
    model: TranslationModel, weights: str, folder: Path, shortlist: Shortlist | None = None
) -> None:
    """Convert one of nmt's own Transformers."""
    specs = require("ctranslate2", "Exporting").specs
    network = deepcopy(model.network)  # quantising works in place
    if (problem := export_problem(model.architecture)) or not isinstance(network, Transformer):
        raise UserError(f"This model cannot be exported: {problem}.")
    shape = network.shape
    spec = _empty_spec(specs, shape)
    source_embedding = network.source.embedding or network.embedding
    spec.encoder.embeddings[0].weight = source_embedding.weight.numpy()
    spec.decoder.embeddings.weight = network.embedding.weight.numpy()
    spec.decoder.projection.weight = network.embedding.weight.numpy()
    spec.decoder.projection.bias = network.output_bias.numpy()
    positions = sinusoids(torch.arange(MAX_POSITIONS), shape.width)
    for side in ("encoder", "decoder"):
        stack = getattr(spec, side)
        if not shape.rotary:
            stack.position_encodings.encodings = positions.numpy()
        if shape.norm == "pre":
            _copy_norm(stack.layer_norm, getattr(network, f"{side}_norm"))
        for theirs, ours in zip(stack.layer, getattr(network, side), strict=True):
            _copy_layer(theirs, ours, shape)

    source = names_in(model.text.source.vocabulary)
    target = names_in(model.text.target.vocabulary)
    spec.register_source_vocabulary(source)
    spec.register_target_vocabulary(target)
    config = spec.config
    config.bos_token = config.decoder_start_token = target[BOS]
    config.eos_token, config.unk_token, config.add_source_eos = target[EOS], target[UNK], True
    config.layer_norm_epsilon = NORM_EPSILON
    if weights == "int8":
        _quantize(specs, spec)
    spec.validate()
    spec.optimize(quantization=None if weights == "int8" else weights)
    folder.mkdir(parents=True)
    spec.save(str(folder))
    if shortlist:
        write_shortlist(folder, model.text.target.vocabulary, *shortlist)
    describe(folder, model.text, weights, model.decoding)


def export_hugging_face(model: Path, weights: str, folder: Path) -> None:
    """Convert the folder of a Hugging Face model, with CTranslate2's own converter."""
    text = TextPipeline.load(model)  # first, since loading turns off transformers' logging
    converters = require("ctranslate2", "Exporting").converters
    try:
        converters.TransformersConverter(str(model)).convert(str(folder), quantization=weights)
    except (ValueError, NotImplementedError, AttributeError, KeyError) as error:
        raise UserError(
            f"CTranslate2 cannot convert this model ({str(error).partition(' (')[0]}). Set "
            "`export: null` for this system."
        ) from None
    path = model / DESCRIPTION
    describe(folder, text, weights, saved_decoding(path, read_json(path, FORMAT)))


def _quantize(specs: Any, spec: Any) -> None:
    """Quantise each row of every matrix to integers from -63 to 63, with a scale for the row.

    CTranslate2 would use all 8 bits. But a CPU without VNNI adds pairs of products in 16 bits,
    where they can overflow, which costs a small model half a BLEU point. With 7 bits they cannot.
    """
    for name, matrix in spec.variables().items():
        if name.endswith("/weight"):
            layer = specs.model_spec.index_spec(spec, name.removesuffix("/weight"))
            scale = _LARGEST_WEIGHT / np.abs(matrix).max(axis=1).clip(1e-12)
            layer.weight, layer.weight_scale = (
                np.rint(matrix * scale[:, None]).astype(np.int8),
                scale,
            )


def _empty_spec(specs: Any, shape: TransformerShape) -> Any:
    """CTranslate2's description of the network, without weights."""
    options = {"pre_norm": shape.norm == "pre", "ffn_glu": shape.gated}
    options["activation"] = specs.Activation[shape.activation.upper()]
    # A `rotary_dim` of 0 rotates all dimensions.
    rotary = {"rotary_dim": 0, "rotary_interleave": False, "rotary_base": ROTARY_BASE}
    newer = (rotary if shape.rotary else {}) | ({"qk_norm": True} if shape.query_key_norm else {})
    return specs.TransformerSpec(
        specs.TransformerEncoderSpec(shape.encoder_layers, shape.heads, **options, **newer),
        specs.TransformerDecoderSpec(shape.decoder_layers, shape.heads, **options, **newer),
    )


def _copy_layer(theirs: Any, ours: Any, shape: TransformerShape) -> None:
    attentions = [(theirs.self_attention, ours.self_attention)]
    if hasattr(ours, "cross_attention"):
        attentions.append((theirs.attention, ours.cross_attention))
    for attention, residual in attentions:
        _copy_norm(attention.layer_norm, residual.norm)
        linears = (module for module in residual.block.children() if isinstance(module, nn.Linear))
        for projection, linear in zip(attention.linear, linears, strict=True):
            _copy_linear([projection], linear)
        if shape.query_key_norm:
            attention.k_norm.gamma = residual.block.key_norm.weight.numpy()
            if hasattr(residual.block, "query_norm"):
                attention.q_norm.gamma = residual.block.query_norm.weight.numpy()
            else:
                del attention.q_norm

    ffn, (inner, _, outer) = theirs.ffn, ours.feed_forward.block
    _copy_norm(ffn.layer_norm, ours.feed_forward.norm)
    _copy_linear([ffn.linear_0, ffn.linear_0_noact] if shape.gated else [ffn.linear_0], inner)
    _copy_linear([ffn.linear_1], outer)


def _copy_linear(theirs: list[Any], ours: nn.Linear) -> None:
    """Copy a linear layer into one or more of CTranslate2's, splitting its rows among them."""
    weights, biases = ours.weight.chunk(len(theirs)), ours.bias.chunk(len(theirs))
    for projection, weight, bias in zip(theirs, weights, biases, strict=True):
        projection.weight, projection.bias = weight.numpy(), bias.numpy()


def _copy_norm(theirs: Any, ours: nn.LayerNorm) -> None:
    theirs.gamma, theirs.beta = ours.weight.numpy(), ours.bias.numpy()
