"""Growing a trained network's embedding for the tokens that were added to its vocabulary."""

import torch
from torch import Tensor

from nmt.errors import UserError
from nmt.models.architectures import Architecture
from nmt.text.vocabulary import Vocabulary

_NOISE = 0.3  # on new rows, relative to the standard deviation of the old rows


def grown_architecture(architecture: Architecture, vocabulary: Vocabulary) -> Architecture:
    if "members" in architecture or architecture.get("characters"):
        raise UserError(
            "The starting model is a `combination` or uses `model.characters`, so its vocabulary "
            "cannot grow to take a new language. Start from another model, or train this system "
            "from scratch."
        )
    return architecture | {"vocabulary_size": len(vocabulary)}


def grown_weights(
    weights: dict[str, Tensor], old: Vocabulary, new: Vocabulary
) -> dict[str, Tensor]:
    """The weights, with an embedding row [V, D] and an output bias [V] added for each new token.

    A new subword starts near the mean of all embeddings, and a new language tag near the mean of
    the other tags.
    """
    embedding, bias = weights["embedding.weight"], weights["output_bias"]
    rows = embedding.mean(0).repeat(len(new) - len(old), 1)
    if tags := [*old.language_tags.values()]:
        new_tags = [i - len(old) for i in new.language_tags.values() if i >= len(old)]
        rows[new_tags] = embedding[tags].mean(0)
    rows += _NOISE * embedding.std(0) * torch.randn_like(rows)
    return weights | {
        "embedding.weight": torch.cat([embedding, rows]),
        "output_bias": torch.cat([bias, bias[old.reserved :].median().repeat(len(rows))]),
    }
