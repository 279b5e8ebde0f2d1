"""A network that combines several trained networks, and can then be trained further."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from nmt.models.interface import Decoder, Seq2Seq


class Mean(nn.Module):
    """Averages the members' logits, which gives the geometric mean of their distributions.

    This is written as one projection of the concatenated features, so the chunked loss works on it.
    """

    def forward(self, features: Sequence[Tensor]) -> Tensor:
        return torch.cat(tuple(features), dim=-1) / len(features)

    def projection(self, members: Sequence[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
        weights, biases = zip(*members, strict=True)
        return torch.cat(weights, dim=1), torch.stack(biases).mean(0)


class Gated(nn.Module):
    """Like `Mean`, but with weights that are predicted at each position. They start out equal."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(len(widths), sum(widths)))
        self.bias = nn.Parameter(torch.zeros(len(widths)))

    def forward(self, features: Sequence[Tensor]) -> Tensor:
        joined = torch.cat(tuple(features), dim=-1)
        logits = nn.functional.linear(joined * joined.size(-1) ** -0.5, self.weight, self.bias)
        shares = logits.softmax(-1)  # [B, T, members]
        # The shares are appended as features, so that the projection also weights the members'
        # biases.
        return torch.cat([*map(torch.mul, features, shares.split(1, dim=-1)), shares], dim=-1)

    def projection(self, members: Sequence[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
        weights, biases = zip(*members, strict=True)
        return torch.cat([*weights, torch.stack(biases, dim=1)], dim=1), torch.zeros_like(biases[0])


class Bottleneck(nn.Module):
    """Passes the concatenated features through a narrow linear layer, and then a new projection."""

    def __init__(self, widths: Sequence[int], width: int, vocabulary_size: int) -> None:
        super().__init__()
        self.narrowing = nn.Linear(sum(widths), width, bias=False)
        self.weight = nn.Parameter(torch.zeros(vocabulary_size, width))
        self.bias = nn.Parameter(torch.zeros(vocabulary_size))

    def forward(self, features: Sequence[Tensor]) -> Tensor:
        return self.narrowing(torch.cat(tuple(features), dim=-1)).float()

    def projection(self, members: Sequence[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
        return self.weight, self.bias

    @torch.no_grad()
    def approximate_mean(self, members: Sequence[tuple[Tensor, Tensor]]) -> None:
        """Initialise from the SVD of the members' mean projection, truncated to this width."""
        weight, bias = Mean().projection(members)
        directions = torch.linalg.svd(weight, full_matrices=False).Vh[: self.weight.size(1)]
        self.narrowing.weight[: len(directions)] = directions
        self.weight[:, : len(directions)] = weight @ directions.T / len(members)
        self.bias.copy_(bias)


class Combined(Seq2Seq):
    def __init__(self, members: Sequence[Seq2Seq], method: str, width: int) -> None:
        super().__init__()
        self.members, self._members = nn.ModuleList(members), members
        sizes = [member.projection[0].shape for member in members]
        widths = [size[1] for size in sizes]
        self.decoder_join: Mean | Gated | Bottleneck = Mean()
        if method == "gated":
            self.decoder_join = Gated(widths)
        elif method == "bottleneck":
            self.decoder_join = Bottleneck(widths, width, sizes[0][0])

    def take_over(self, members: Sequence[Seq2Seq]) -> None:
        for own, trained in zip(self._members, members, strict=True):
            own.load_state_dict(trained.state_dict())
        if isinstance(self.decoder_join, Bottleneck):
            self.decoder_join.approximate_mean([member.projection for member in self._members])

    @property
    def projection(self) -> tuple[Tensor, Tensor]:
        return self.decoder_join.projection([member.projection for member in self._members])

    def forward(self, source: Tensor, prefix: Tensor) -> Tensor:
        return self.decoder_join([member(source, prefix) for member in self._members])

    def encode(self, source: Tensor, hypotheses: int) -> Decoder:
        return JointDecoder(
            [m.encode(source, hypotheses) for m in self._members], self.decoder_join
        )

    def attention(self, source: Tensor, prefix: Tensor) -> Tensor | None:
        found = [a for m in self._members if (a := m.attention(source, prefix)) is not None]
        return torch.stack(found).mean(0) if found else None


class JointDecoder:
    """Steps the members' decoders on the same hypotheses, and joins their outputs."""

    def __init__(self, decoders: Sequence[Decoder], join: Callable[[list[Tensor]], Tensor]) -> None:
        self._decoders, self._join = decoders, join

    def step(self, tokens: Tensor) -> Tensor:
        return self._join([decoder.step(tokens) for decoder in self._decoders])

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        for decoder in self._decoders:
            decoder.keep(sentences, parents)
