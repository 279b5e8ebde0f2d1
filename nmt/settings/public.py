"""Public models in Hugging Face's Marian format, as far as a configuration needs to know them."""

import json
import re
from pathlib import Path
from typing import Any

from nmt.errors import UserError

FILES = ("config.json", "vocab.json", "source.spm", "target.spm")
WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_ACTIVATIONS = ("relu", "gelu", "swish", "silu")
# Any other `a/b` is more likely a mistyped folder, which must not be looked for on the network.
_HUB_NAME = re.compile(r"(?:hf:|(?=Helsinki-NLP/))([\w.-]+/[\w.-]+(?:@[\w.-]+)?)")


def hub_name(name: str) -> str | None:
    found = _HUB_NAME.fullmatch(name)
    return found[1] if found else None


def is_marian(folder: Path) -> bool:
    return (folder / "source.spm").is_file() and (folder / "config.json").is_file()


def architecture_of(folder: Path) -> dict[str, Any]:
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
        raise UserError(f"{folder} cannot be used: nmt takes Marian models that have {lacking[0]}.")
    return architecture
