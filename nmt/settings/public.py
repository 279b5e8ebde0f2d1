"""What can be known about a Hugging Face model from its name and `config.json`, without torch."""

import json
import re
from pathlib import Path
from typing import Any, Literal

from nmt.errors import UserError

Family = Literal["m2m_100", "mbart", "marian", "t5", "decoder_only"]

DEFAULT_PROMPT = "Translate from {source} to {target}. Give only the translation.\n\n{text}"
WEIGHT_FILES = ("model*.safetensors*", "pytorch_model*.bin*")
"""A glob for each file format of weights, which also matches its shards and their index. The first
format is preferred."""
NETWORK_FILES = ("config.json", "generation_config.json", *WEIGHT_FILES)
SMALL_FILES = ("*.json", "*.model", "*.spm", "merges.txt", "*.jinja", "README.md")
"""The configuration, the tokeniser and the model card. None of them is code."""
COMET_FILES = ("hparams.yaml", "checkpoints/model.ckpt")

MARIAN_FILES = ("config.json", "vocab.json", "source.spm", "target.spm")
MARIAN_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_ACTIVATIONS = ("relu", "gelu", "swish", "silu")
_ENCODER_DECODERS: dict[str, Family] = {
    "m2m_100": "m2m_100",
    "mbart": "mbart",
    "marian": "marian",
    **dict.fromkeys(("t5", "mt5", "umt5"), "t5"),
}
# A hub name is `hf:owner/name`, perhaps with `@revision`. Only Helsinki-NLP's models need no `hf:`.
# Any other `a/b` is probably a mistyped folder, so it is not looked up on the hub.
_HUB_NAME = re.compile(r"(?:hf:|(?=Helsinki-NLP/))([\w.-]+/[\w.-]+(?:@[\w./-]+)?)")


def hub_name(name: str) -> str | None:
    found = _HUB_NAME.fullmatch(name)
    return found[1] if found else None


def is_public(folder: Path) -> bool:
    """Whether the folder is in Hugging Face's format. A CTranslate2 export also has a
    `config.json`, and is recognised by its `model.bin`."""
    return (folder / "config.json").is_file() and not (folder / "model.bin").exists()


def is_marian(folder: Path) -> bool:
    return (folder / "source.spm").is_file() and is_public(folder)


def read_config(folder: Path) -> dict[str, Any]:
    path = folder / "config.json"
    try:
        return {**json.loads(path.read_bytes())}
    except (OSError, ValueError, TypeError):
        raise UserError(f"{path} is damaged or missing. Copy the whole folder again.") from None


def family_of(config: dict[str, Any], name: object) -> Family:
    """The family of the model that a `config.json` describes. An unsupported one is an error."""
    kind, classes = config.get("model_type"), config.get("architectures") or ()
    if config.get("quantization_config"):
        raise UserError(f"{name} is quantised, which nmt cannot use. Name the original model.")
    if kind == "marian" and not config.get("share_encoder_decoder_embeddings", True):
        raise UserError(
            f"{name} has separate source and target vocabularies, which nmt does not support. "
            "Choose a model with a shared vocabulary."
        )
    is_generator = not classes or any(
        one.endswith(("ConditionalGeneration", "MTModel", "WithLMHeadModel")) for one in classes
    )
    if kind in _ENCODER_DECODERS and is_generator:
        return _ENCODER_DECODERS[kind]
    if any(one.endswith(("ForCausalLM", "LMHeadModel")) for one in classes):
        return "decoder_only"
    raise UserError(
        f"{name} is a model of the type {next(iter(classes), kind)}, which nmt cannot translate "
        "with. It supports NLLB, M2M100, mBART, T5, MADLAD, Marian and decoder-only language "
        "models."
    )


def architecture_of(folder: Path) -> dict[str, Any]:
    """The architecture that a Marian model has once it is converted into nmt's Transformer."""
    try:
        config = json.loads((folder / "config.json").read_bytes())
        sizes = ("ffn_dim", "attention_heads")
        needs = {
            "one vocabulary for both sides": config.get("share_encoder_decoder_embeddings", True),
            "an output tied to its embeddings": config.get("tie_word_embeddings", True),
            "scaled embeddings": config.get("scale_embedding"),
            "layers of one size": all(
                config[f"encoder_{s}"] == config[f"decoder_{s}"] for s in sizes
            ),
            "relu, gelu or swish": config["activation_function"] in _ACTIVATIONS,
        }
        architecture = {
            "name": "transformer",
            "encoder_layers": config["encoder_layers"],
            "decoder_layers": config["decoder_layers"],
            "width": config["d_model"],
            "feed_forward": config["encoder_ffn_dim"],
            "heads": config["encoder_attention_heads"],
            "norm": "post",
            "activation": config["activation_function"].replace("silu", "swish"),
        }
    except (ValueError, KeyError, AttributeError):
        raise UserError(f"{folder / 'config.json'} does not describe a Marian model.") from None
    if lacking := [need for need, met in needs.items() if not met]:
        raise UserError(
            f"{folder} cannot be converted: nmt converts only Marian models that have {lacking[0]}."
        )
    return architecture


def first_member(folder: Path) -> Path:
    """The folder of an ensemble's first member, or `folder` itself if it holds a single model."""
    return next(folder.glob("member1"), folder)
