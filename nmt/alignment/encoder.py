"""A multilingual sentence encoder, such as LaBSE, from a folder in sentence-transformers' layout.

That layout is a `transformers` model, followed by the pooling and the dense layers that
`modules.json` lists. One pass gives a vector for the sentence and one for each of its subwords.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from nmt.alignment.evidence import MAX_WORDS, DocumentWords
from nmt.data.batch import cut_by_padded_size
from nmt.errors import UserError, first_line
from nmt.hardware import choose_device
from nmt.precision import mixed_precision
from nmt.text.huggingface.library import transformers

# Subword vectors come from the layer at this relative depth. In the last layers they are too alike.
_DEPTH = 5 / 6
_TEMPERATURE = 0.04  # the affinity of two subwords is exp((cosine - 1) / temperature)
_UNRELATED = 0.5  # the usual cosine of unrelated subwords
_BATCH_TOKENS = {"cpu": 1024, "cuda": 16384}
_MAX_CHARACTERS = 16 * MAX_WORDS
_ACTIVATIONS = {"Tanh": torch.tanh, "Identity": torch.clone}


@dataclass(frozen=True)
class Encoded:
    """One sentence, as unit vectors on the CPU."""

    sentence: Tensor
    """The sentence embedding [D]."""
    words: Tensor
    """The subwords' vectors [subwords, H] in float16. There is at least one."""


class Encoder:
    """Computes sentence embeddings and subword vectors."""

    def __init__(self, folder: Path, device: str = "auto", precision: str = "auto") -> None:
        self._device, self._precision = choose_device(device), precision
        library = transformers()
        try:
            self._read_head(folder)
            self._tokenizer = library.AutoTokenizer.from_pretrained(folder)
            self._network = library.AutoModel.from_pretrained(folder, dtype=torch.float32)
        except UserError:
            raise
        except Exception as error:  # the libraries' errors have no common base
            raise UserError(
                f"{folder} cannot be loaded as a sentence encoder ({first_line(error)}). Name a "
                "model in the layout of sentence-transformers, with its weights as safetensors."
            ) from None
        self._network.to(self._device).eval()
        self._layer = round(_DEPTH * self._network.config.num_hidden_layers)
        positions = getattr(self._network.config, "max_position_embeddings", 512)
        self._limit = min(MAX_WORDS, positions - 2)

    def _read_head(self, folder: Path) -> None:
        """Load the pooling mode and the dense layers that follow the transformer."""
        self._pools_cls = False
        self._dense: list[tuple[dict[str, Tensor], Any]] = []
        for module in json.loads((folder / "modules.json").read_bytes()):
            kind, path = module["type"].rpartition(".")[2], folder / module["path"]
            if kind in ("Transformer", "Normalize"):
                continue
            settings = json.loads((path / "config.json").read_bytes())
            if kind == "Dense":
                activation = _ACTIVATIONS[settings["activation_function"].rpartition(".")[2]]
                weights = load_file(path / "model.safetensors").items()
                self._dense.append(({k: v.to(self._device) for k, v in weights}, activation))
            elif kind == "Pooling" and (mode := _pooling_in(settings)):
                self._pools_cls = mode == "cls"
            else:
                raise UserError(
                    f"{folder} has a {kind} module that nmt does not support. Use an encoder with "
                    "first-token (CLS) or mean pooling, followed only by dense layers."
                )

    def encode(self, sentences: Sequence[str]) -> list[Encoded]:
        """Encode the sentences in batches of similar length, and each distinct one only once."""
        texts, found = list(dict.fromkeys(sentences)), dict[str, Encoded]()
        starts = [text[:_MAX_CHARACTERS] for text in texts]
        ids = self._tokenizer(starts, truncation=True, max_length=self._limit) if texts else {}
        lengths = [*map(len, ids.get("input_ids", ()))]
        order = sorted(range(len(lengths)), key=lengths.__getitem__)
        for part in cut_by_padded_size(sorted(lengths), _BATCH_TOKENS[self._device.type]):
            batch = order[part]
            encoded = self._compute([ids["input_ids"][i] for i in batch])
            found.update(zip((texts[i] for i in batch), encoded, strict=True))
        return [found[sentence] for sentence in sentences]

    def words(self, sentences: Sequence[str]) -> "EncodedWords":
        """Encode a document's sentences for the aligner."""
        return EncodedWords(self.encode(sentences))

    @torch.no_grad()
    def _compute(self, ids: list[list[int]]) -> list[Encoded]:
        given = self._tokenizer.pad({"input_ids": ids}, padding_side="right", return_tensors="pt")
        given = {name: tensor.to(self._device) for name, tensor in given.items()}
        with mixed_precision(self._device, self._precision):
            layers = self._network(**given, output_hidden_states=True).hidden_states  # [B, T, H]
        last, mask = layers[-1].float(), given["attention_mask"][:, :, None]
        pooled = last[:, 0] if self._pools_cls else (last * mask).sum(1) / mask.sum(1)
        for weights, activation in self._dense:
            linear = functional.linear(pooled, weights["linear.weight"], weights.get("linear.bias"))
            pooled = activation(linear)
        sentences = functional.normalize(pooled, dim=-1).cpu()
        words = functional.normalize(layers[self._layer].float(), dim=-1).half().cpu()
        # Drop the special first and last tokens. If there are no others, keep the first.
        own = (slice(1, len(row) - 1) if len(row) > 2 else slice(1) for row in ids)
        return [Encoded(sentences[i], words[i, span]) for i, span in enumerate(own)]


def _pooling_in(settings: dict[str, Any]) -> str | None:
    """`cls` or `mean`, from the old or new form of a pooling configuration. None for others."""
    old = [name for name, is_on in settings.items() if name.startswith("pooling_mode_") and is_on]
    mode = str(settings.get("pooling_mode") or " ".join(old))
    names = {"pooling_mode_cls_token": "cls", "pooling_mode_mean_tokens": "mean"}
    return mode if mode in names.values() else names.get(mode)


class EncodedWords(DocumentWords):
    """A document's subwords, compared by the cosines of their vectors."""

    chance = float(np.exp((_UNRELATED - 1) / _TEMPERATURE))

    def __init__(self, sentences: Sequence[Encoded]) -> None:
        vectors = torch.stack([sentence.sentence for sentence in sentences]).numpy()
        super().__init__([len(sentence.words) for sentence in sentences], vectors)
        self._words = torch.cat([sentence.words for sentence in sentences])

    def affinity(self, ours: slice, other: Self, theirs: slice) -> NDArray[np.float32]:
        cosines = self._words[ours].float() @ other._words[theirs].float().T
        return ((cosines - 1) / _TEMPERATURE).exp().numpy()
