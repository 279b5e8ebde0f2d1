"""Choosing which weights of a Hugging Face model train: all, some parts, or LoRA adapters."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from nmt.errors import UserError
from nmt.extras import require
from nmt.models.dropout import Dropout
from nmt.models.huggingface.network import HuggingFaceNetwork
from nmt.settings.building import Lora


def make_trainable(network: HuggingFaceNetwork, lora: Lora | None, frozen: Sequence[str]) -> None:
    """Unfreeze the weights that will train, and cast them to float32.

    The others keep their type.
    """
    model = network.model
    embeddings = {model.get_input_embeddings().weight, model.get_output_embeddings().weight}
    encoder = {*model.get_encoder().parameters()} if model.config.is_encoder_decoder else set()
    if "encoder" in frozen and not encoder:
        raise UserError(
            "`start.frozen` names the encoder, but a decoder-only language model has none. "
            "Remove `encoder` from it."
        )
    if lora:
        _add_adapters(model, lora)
        encoder = {*model.get_encoder().parameters()} if encoder else encoder
    # Sinusoids are parameters in some families, but are never trained.
    fixed = {p for m in model.modules() if "Sinusoidal" in type(m).__name__ for p in m.parameters()}
    if network.text.new_tokens and "embeddings" in frozen:
        raise UserError(
            "A new language has a new embedding, which must be trained. Take `embeddings` out of "
            "`start.frozen`."
        )
    for parameter in model.parameters():
        part = "encoder" if parameter in encoder else "decoder"
        trains = parameter.requires_grad if lora else parameter not in fixed
        if parameter in embeddings:
            part, trains = "embeddings", trains or bool(network.text.new_tokens)
        if trains := trains and part not in frozen:
            parameter.data = parameter.data.float()
        parameter.requires_grad_(trains)
    if not network.state_dict():
        raise UserError("Nothing is left to train. Remove at least one entry from `start.frozen`.")
    if model.config.model_type == "marian":
        _freeze_row(model.get_input_embeddings().weight, network.pad_id)
    _use_fast_dropout(model)


def merge_adapters(model: Any) -> None:
    """Add any LoRA adapters into the weights that they adapt, and take them out of the model."""
    for parent in [*model.modules()]:
        for name, child in [*parent.named_children()]:
            if hasattr(child, "lora_A"):
                child.merge()
                setattr(parent, name, child.get_base_layer())
    vars(model).pop("peft_config", None)


def _add_adapters(model: Any, lora: Lora) -> None:
    peft = require("peft", "`lora`")
    config = peft.LoraConfig(
        r=lora.rank,
        lora_alpha=lora.alpha or 2 * lora.rank,
        lora_dropout=lora.dropout,
        target_modules=lora.layers or "all-linear",
    )
    names = {n.rpartition(".")[2] for n, m in model.named_modules() if isinstance(m, nn.Linear)}
    names -= {"lm_head"}
    if names and (unknown := set(lora.layers or ()) - names):
        raise UserError(
            f"`lora.layers` names {min(unknown)!r}, but the model's linear layers are: "
            f"{', '.join(sorted(names))}."
        )
    peft.inject_adapter_in_model(config, model)


def _freeze_row(weight: Tensor, row: int) -> None:
    """Freeze one row: the embedding of `<pad>`, which is Marian's first decoder input.

    It would get a gradient through the tied output layer, and CTranslate2 assumes that it is zero.
    """
    if weight.requires_grad:
        weight.register_hook(
            lambda grad: grad.index_fill(0, grad.new_tensor([row], dtype=torch.long), 0)
        )


def _use_fast_dropout(model: nn.Module) -> None:
    for parent in [*model.modules()]:
        for name, child in [*parent.named_children()]:
            # Attention reads its dropout module's `p`, so that module is left alone.
            if type(child) is nn.Dropout and "attn" not in name:
                setattr(parent, name, Dropout(child.p).train(child.training))
