"""The recurrent encoder-decoder, with attention after each step (Luong et al. 2015)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from nmt.models.attention_scores import ATTENTION_SCORES
from nmt.models.dropout import Dropout
from nmt.models.interface import PreviousWords, Seq2Seq
from nmt.models.rnn import GATES, RecurrentLayer, cell_step
from nmt.models.source import SourceEmbedding, SourceShape, new_embedding


@dataclass(frozen=True)
class RecurrentShape(SourceShape):
    vocabulary_size: int
    encoder_layers: int
    decoder_layers: int
    width: int
    embedding_width: int
    cell: str = "lstm"
    attention: str = "general"
    bidirectional: bool = True
    input_feeding: bool = True
    dropout: float = 0.0


def build(shape: dict[str, Any], source_tokens: Sequence[str]) -> Seq2Seq:
    return Recurrent(RecurrentShape(**shape), source_tokens)


class DecoderWeights(nn.Module):
    def __init__(self, shape: RecurrentShape) -> None:
        super().__init__()
        width, gates, outer = shape.width, GATES[shape.cell] * shape.width, shape.embedding_width
        sizes = [outer] + [width] * (shape.decoder_layers - 1)
        self.bridges = nn.ModuleList(nn.Linear(width, width) for _ in sizes)
        self.inputs = nn.ModuleList(nn.Linear(size, gates) for size in sizes)
        self.states = nn.ModuleList(
            nn.Linear(width, gates, bias=shape.cell == "gru") for _ in sizes
        )
        self.feeding = nn.Linear(outer, gates, bias=False) if shape.input_feeding else None
        self.alignment = (
            None if shape.attention == "none" else ATTENTION_SCORES[shape.attention](width)
        )
        self.output = nn.Linear(2 * width if self.alignment else width, outer)
        # Tied embeddings would learn slowly from tanh's outputs, which lie within ±1.
        self.norm = nn.LayerNorm(outer)


class Recurrent(Seq2Seq):
    def __init__(self, shape: RecurrentShape, source_tokens: Sequence[str] = ()) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = new_embedding(shape.vocabulary_size, shape.embedding_width)
        self.output_bias = nn.Parameter(torch.zeros(shape.vocabulary_size))
        self.source = SourceEmbedding(shape, shape.embedding_width, source_tokens)
        self.previous_words, self.dropout = PreviousWords(), Dropout(shape.dropout)
        sizes = [shape.embedding_width] + [shape.width] * (shape.encoder_layers - 1)
        self.encoder = nn.ModuleList(
            RecurrentLayer(shape.cell, size, shape.width, shape.bidirectional) for size in sizes
        )
        self.decoder = DecoderWeights(shape)

    @property
    def projection(self) -> tuple[Tensor, Tensor]:
        return self.embedding.weight, self.output_bias

    def forward(self, source: Tensor, prefix: Tensor) -> Tensor:
        return self.decoder.norm(self._unroll(source, prefix)[0])

    def encode(self, source: Tensor, hypotheses: int) -> "RecurrentDecoder":
        return RecurrentDecoder(self, source, hypotheses)

    def attention(self, source: Tensor, prefix: Tensor) -> Tensor | None:
        weights = self._unroll(source, prefix)[1]
        return self.source.in_given_order(torch.cat(weights, dim=1), source) if weights else None

    def word_gates(self, tokens: Tensor) -> Tensor:
        """The previous words' contribution [B, T, gates] to the first layer's gates."""
        words = self.previous_words(self.embedding(tokens) * self.shape.embedding_width**0.5)
        return self.decoder.inputs[0](self.dropout(words))

    def _unroll(self, source: Tensor, prefix: Tensor) -> tuple[Tensor, list[Tensor]]:
        decoder = RecurrentDecoder(self, source, hypotheses=1)
        steps = [decoder.advance(gates) for gates in self.word_gates(prefix).split(1, dim=1)]
        outputs, weights = zip(*steps, strict=True)
        return torch.cat(outputs, dim=1), [w for w in weights if w is not None]


class RecurrentDecoder:
    """The step-by-step decoder of `Recurrent`, in training too. All its states are [B, K, D]."""

    def __init__(self, model: Recurrent, source: Tensor, hypotheses: int) -> None:
        self._model, weights = model, model.decoder
        x, padding = model.source(source, model.embedding)
        for layer in model.encoder:
            x, last = layer(model.dropout(x), (~padding).sum(1))
        self._encoded = model.dropout(x)
        self._keys = weights.alignment.keys(self._encoded) if weights.alignment else x
        self._bias = torch.where(padding, -torch.inf, 0.0)[:, None]

        last = last[:, None].expand(-1, hypotheses, -1)
        self._cell_states = [bridge(last) for bridge in weights.bridges]
        self._states = [cell_state.tanh() for cell_state in self._cell_states]
        self._output = last.new_zeros(len(source), hypotheses, model.shape.embedding_width)

    def step(self, tokens: Tensor) -> Tensor:
        return self._model.decoder.norm(self.advance(self._model.word_gates(tokens))[0])

    def advance(self, from_input: Tensor) -> tuple[Tensor, Tensor | None]:
        """Take a step, given `word_gates`.

        Return the output, and the attention [B, K, S] if any.
        """
        model, weights = self._model, self._model.decoder
        if weights.feeding:
            from_input = from_input + weights.feeding(self._output)
        for i, (state, cell_state) in enumerate(zip(self._states, self._cell_states, strict=True)):
            if i:
                from_input = weights.inputs[i](model.dropout(self._states[i - 1]))
            from_state = weights.states[i](state)
            self._states[i], self._cell_states[i] = cell_step(
                model.shape.cell, from_input, from_state, state, cell_state
            )
        x, attention = self._states[-1], None
        if weights.alignment:
            attention = (weights.alignment(x, self._keys) + self._bias).softmax(-1)
            x = torch.cat([x, attention @ self._encoded], dim=-1)
        self._output = model.dropout(weights.output(x).tanh())
        return self._output, attention

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        rows = sentences[:, None], parents
        self._states = [state[rows] for state in self._states]
        self._cell_states = [cell_state[rows] for cell_state in self._cell_states]
        self._output = self._output[rows]
        if len(sentences) < len(self._bias):
            self._encoded, self._keys = self._encoded[sentences], self._keys[sentences]
            self._bias = self._bias[sentences]
