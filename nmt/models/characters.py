"""Character-level encoders, which make a vector for each source token from its spelling."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from nmt.hardware import is_eager_cpu
from nmt.models.rnn import RecurrentLayer

_MAX_CHARACTERS, _CHARACTER_WIDTH = 20, 32


@dataclass(frozen=True)
class CharacterShape:
    encoder: str
    width: int
    kernels: Sequence[int] = ()
    highways: int = 0


class CharacterEncoder(nn.Module):
    spellings: Tensor  # [V, characters], padded with 0

    def __init__(self, shape: CharacterShape, tokens: Sequence[str]) -> None:
        super().__init__()
        alphabet = {c: i for i, c in enumerate(sorted({c for token in tokens for c in token}), 1)}
        spelt = ([alphabet[c] for c in token] + [0] * _MAX_CHARACTERS for token in tokens)
        spellings = torch.tensor([ids[:_MAX_CHARACTERS] for ids in spelt])
        self.register_buffer("spellings", spellings, persistent=False)
        self.width = shape.width
        self.embedding = nn.Embedding(len(alphabet) + 1, _CHARACTER_WIDTH, padding_idx=0)
        lstm = shape.encoder == "lstm"
        self.reader = _Lstm(shape.width) if lstm else _Convolutions(shape)

    def forward(self, source: Tensor) -> Tensor:
        """From [B, S] to [B, S, width]."""
        tokens, places = source.flatten(), None
        # Encode each distinct token once. On a GPU, `unique` would make the host wait.
        if is_eager_cpu(source):
            tokens, places = source.unique(return_inverse=True)
        characters = self.spellings[tokens]
        vectors = self.reader(self.embedding(characters), (characters > 0).sum(1))
        return vectors.view(*source.shape, -1) if places is None else vectors[places]


class _Lstm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layer = RecurrentLayer("lstm", _CHARACTER_WIDTH, width, bidirectional=True)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        return self.layer(x, lengths)[1]


class _Convolutions(nn.Module):
    """Max-pooled convolutions of several widths, and highway layers (Kim et al. 2016)."""

    def __init__(self, shape: CharacterShape) -> None:
        super().__init__()
        count = len(shape.kernels)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(_CHARACTER_WIDTH, (shape.width + i) // count, kernel, padding=kernel - 1)
            for i, kernel in enumerate(shape.kernels)
        )
        self.highways = nn.ModuleList(
            nn.Linear(shape.width, 2 * shape.width) for _ in range(shape.highways)
        )

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        x = torch.cat([layer(x.mT).amax(-1) for layer in self.convolutions], dim=-1).tanh()
        for highway in self.highways:
            new, gate = highway(x).chunk(2, dim=-1)
            # The bias of -2 makes the layer start close to the identity.
            x = x + (gate - 2).sigmoid() * (new.relu() - x)
        return x
