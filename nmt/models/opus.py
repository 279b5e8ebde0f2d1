"""Converting an OPUS-MT model from Hugging Face's Marian format into nmt's own Transformer."""

import json
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nmt.direction import Direction
from nmt.errors import UserError, first_line
from nmt.models.architectures import build_network
from nmt.models.folder import TranslationModel
from nmt.models.interface import NEGLIGIBLE_LOGIT
from nmt.models.weights import load_weights
from nmt.settings.decoding import Decoding
from nmt.settings.public import architecture_of
from nmt.text.codec import Codec
from nmt.text.huggingface.codes import MARIAN, nearest, token_for
from nmt.text.huggingface.stated import marian_mismatch
from nmt.text.pipeline import TextPipeline
from nmt.text.subwords import Segmenter
from nmt.text.vocabulary import BOS, EOS, PAD, RESERVED, TO_TARGET, UNK, Vocabulary

_BLOCKS = {"self_attention": "self_attn", "cross_attention": "encoder_attn"}


def import_opus(folder: Path, languages: Direction, name: str | None = None) -> TranslationModel:
    """Convert the model in `folder`. `name` is its name on the hub, if it was downloaded."""
    if problem := marian_mismatch(folder, languages):
        raise UserError(f"{name or folder} {problem}. Correct `languages`, or name another model.")
    try:
        return _import(folder, languages, name or str(folder))
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else first_line(error)
        raise UserError(
            f"{name or folder} is not a complete Marian model: {cause}. Fetch it again."
        ) from None


def _import(folder: Path, languages: Direction, shown_as: str) -> TranslationModel:
    ids: dict[str, int] = json.loads((folder / "vocab.json").read_bytes())
    symbols, tag = list(RESERVED), _language_tag(shown_as, list(ids), languages.target)
    own = {PAD: "<pad>", UNK: "<unk>", EOS: "</s>"} | ({TO_TARGET: tag} if tag else {})
    symbols[TO_TARGET] = tag or symbols[TO_TARGET]
    pieces = [piece for piece in sorted(ids, key=ids.__getitem__) if piece not in own.values()]
    table = Vocabulary([*symbols, *pieces], len(symbols))
    source, target = (
        Codec(language, "none", Segmenter((folder / name).read_bytes()), table)
        for language, name in ((languages.source, "source.spm"), (languages.target, "target.spm"))
    )

    theirs = _weights(folder)
    embedding = theirs.get("model.shared.weight", theirs.get("model.encoder.embed_tokens.weight"))
    if embedding is None:
        raise KeyError("embedding")
    bias = theirs.get("final_logits_bias", torch.zeros(len(embedding))).flatten()
    # Move the embedding's rows to nmt's ids. Marian's decoder starts from `<pad>`, so BOS gets that
    # row.
    places = [*own, *range(len(symbols), len(table))]
    rows = [ids[token] for token in (*own.values(), *pieces)]
    ours = {
        "embedding.weight": torch.zeros(len(table), embedding.size(1)),
        "output_bias": torch.full((len(table),), NEGLIGIBLE_LOGIT),
    }
    ours["embedding.weight"][places], ours["output_bias"][places] = embedding[rows], bias[rows]
    start = json.loads((folder / "config.json").read_bytes())["decoder_start_token_id"]
    ours["embedding.weight"][BOS] = embedding[start]

    architecture = architecture_of(folder) | {"vocabulary_size": len(table)}
    network = build_network(architecture, table.tokens)
    ours |= {name: _parameter(name, theirs) for name in network.state_dict() if name not in ours}
    network.load_state_dict(ours)
    return TranslationModel(
        architecture,
        network.eval(),
        TextPipeline(source, target, TO_TARGET if tag else None),
        Decoding(),
    )


def _weights(folder: Path) -> dict[str, Tensor]:
    if (folder / "model.safetensors").exists():
        weights: dict[str, Any] = load_weights(folder / "model.safetensors")
    else:
        weights = torch.load(folder / "pytorch_model.bin", map_location="cpu", weights_only=True)
    return {name: tensor.float() for name, tensor in weights.items()}


def _parameter(name: str, theirs: dict[str, Tensor]) -> Tensor:
    """Assemble one of nmt's parameters from Marian's weights.

    `name` is like `decoder.0.cross_attention.block.key_value.weight`.
    """
    side, layer, block, *_, part, kind = name.split(".")
    if block == "feed_forward":
        modules = [{"norm": "final_layer_norm", "0": "fc1", "2": "fc2"}[part]]
    elif part == "norm":
        modules = [f"{_BLOCKS[block]}_layer_norm"]
    else:
        modules = [
            f"{_BLOCKS[block]}.{'out' if word == 'output' else word[0]}_proj"
            for word in part.split("_")
        ]
    return torch.cat([theirs[f"model.{side}.layers.{layer}.{module}.{kind}"] for module in modules])


def _language_tag(model: str, tokens: list[str], language: str) -> str | None:
    """The tag for a target language, such as `>>deu<<`. None if the model has a single target."""
    codes = MARIAN.codes(tokens)
    if codes and not (token := token_for(language, codes)):
        raise UserError(
            f"{model} does not write {language}. Make one of its languages the target. The "
            f"nearest are: {nearest(language, codes.values())}."
        )
    return token if codes else None
