"""The base of the Hugging Face networks: the mapping of token ids, and the output layer.

`transformers` computes the layers. nmt computes the loss and runs the search, so that it can skip
padding and finished sentences. nmt's reserved ids come first, so the model's own id i is nmt's id
`OFFSET` + i. In shapes, R is the model's vocabulary size, and V = `OFFSET` + R is nmt's.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from nmt.data.batch import unpad
from nmt.errors import UserError
from nmt.models.chunked_loss import chunked_cross_entropy
from nmt.models.interface import NEGLIGIBLE_LOGIT, Decoder, Seq2Seq
from nmt.precision import at_least_float32
from nmt.text.huggingface import OFFSET
from nmt.text.huggingface.pipeline import HuggingFacePipeline
from nmt.text.vocabulary import EOS, PAD


class HuggingFaceNetwork(Seq2Seq):
    def __init__(self, model: Any, text: HuggingFacePipeline) -> None:
        super().__init__()
        self.model, self.text = model, text
        tokenizer, config = text.source.tokenizer.inner, model.config
        self.eos_id: int = tokenizer.eos_token_id
        self.pad_id: int = self.eos_id if tokenizer.pad_token_id is None else tokenizer.pad_token_id
        self._scale = getattr(config, "logit_scale", None) or 1.0
        self._scale /= getattr(config, "logits_scaling", None) or 1.0
        if getattr(config, "scale_decoder_outputs", False):
            self._scale *= config.d_model**-0.5
        self._cap: float | None = getattr(config, "final_logit_softcapping", None)

    @abstractmethod
    def _features(self, sources: list[list[int]], prefix: Tensor) -> Tensor:
        """The last layer's output [B, T, D], for sources without EOS and `prefix` [B, T]."""

    @abstractmethod
    def _decoder(self, sources: list[list[int]], hypotheses: int) -> Decoder:
        """A decoder that computes the same features one position at a time."""

    @abstractmethod
    def own_logits(self, source: list[int], target: list[int]) -> Tensor:
        """The logits [R] of the token after `target`, computed by `transformers` alone."""

    def forward(self, source: Tensor, prefix: Tensor) -> Tensor:
        self._to_float32_unless_autocast()
        return self._features(unpad(source), prefix) * self._scale

    def encode(self, source: Tensor, hypotheses: int) -> Decoder:
        self._to_float32_unless_autocast()
        return self._decoder(unpad(source), hypotheses)

    def start(self, source: Tensor, hypotheses: int) -> Decoder:
        return _Predictions(self, self.encode(source, hypotheses))

    def attention(self, source: Tensor, prefix: Tensor) -> Tensor | None:
        return None

    @property
    def projection(self) -> tuple[Tensor, Tensor]:
        """A copy of the output layer, with its rows in the order of nmt's ids.

        The plain cross-entropy does not use it. Methods that add a term to the loss do.
        """
        if self._cap:
            raise UserError(
                "This model caps its logits (`final_logit_softcapping`), so it cannot train with "
                "`methods` that add a term to the loss, such as `rdrop`. Remove those methods "
                "for this system."
            )
        weight, bias = self._head
        rows = torch.cat([torch.full((OFFSET,), self.eos_id), torch.arange(len(weight))])
        never = torch.zeros(len(rows))
        never[[*(i for i in range(OFFSET) if i != EOS), OFFSET + self.eos_id]] = NEGLIGIBLE_LOGIT
        rows, never = rows.to(weight.device), never.to(weight.device)
        return weight[rows], bias[rows] + never

    def cross_entropy(
        self, features: Tensor, gold: Tensor, scales: Tensor, smoothing: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        real = (gold != PAD).nonzero()[:, 0]
        features, targets, scales = features[real], self.own_ids(gold[real]), scales[real]
        if self._cap:
            logits = self.logits(features / self._scale)
            each = nn.functional.cross_entropy
            loss = each(logits, targets, reduction="none", label_smoothing=smoothing) @ scales
            nll, correct = (
                each(logits.detach(), targets, reduction="none"),
                logits.argmax(-1) == targets,
            )
        else:
            loss, nll, correct = chunked_cross_entropy(
                at_least_float32(features), *self._head, targets, scales, smoothing
            )
        nll, correct = (x.new_zeros(len(gold)).index_copy(0, real, x) for x in (nll, correct))
        return loss, nll, correct

    def logits(self, features: Tensor) -> Tensor:
        """The model's own logits […, R], from its last layer's output […, D]."""
        logits = at_least_float32(nn.functional.linear(features * self._scale, *self._head))
        return self._cap * torch.tanh(logits / self._cap) if self._cap else logits

    def own_ids(self, ids: Tensor) -> Tensor:
        reserved = torch.where(ids == EOS, self.eos_id, self.pad_id)
        return torch.where(ids >= OFFSET, ids - OFFSET, reserved)

    def padded(self, rows: Sequence[list[int]], side: Any = "right") -> tuple[Tensor, Tensor]:
        """Pad rows of the model's ids. Return the ids [B, S] and the attention mask [B, S]."""
        ids = pad_sequence([*map(torch.tensor, rows)], True, -1, side).to(self.model.device)
        return ids.masked_fill(ids < 0, self.pad_id), (ids >= 0).long()

    def force_end_(self, log_probs: Tensor, previous: Tensor) -> None:
        """Let a subclass end translations, by editing the next token's `log_probs` [B, K, V].

        `previous` [B, K] holds each hypothesis's last token. By default nothing is changed.
        """

    def layers(self) -> list[nn.Module]:
        """The Transformer layers, of both the encoder and the decoder."""
        kinds = self.model._no_split_modules or ()
        return [module for module in self.model.modules() if type(module).__name__ in kinds]

    def checkpoint_activations(self) -> None:
        self.model.activation_checkpointing_enable({"use_reentrant": False})

    def hidden_matrices(self) -> list[Tensor]:
        return [matrix for matrix in super().hidden_matrices() if matrix is not self._head[0]]

    def state_dict(self) -> dict[str, Tensor]:  # type: ignore[override]
        """Only the weights that train. The others stay in the model's original files."""
        return {name: p.detach() for name, p in self.named_parameters() if p.requires_grad}

    @torch.no_grad()
    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:  # type: ignore[override]
        own = self.state_dict()
        if own.keys() != state.keys():
            raise RuntimeError("The weights are for other parameters.")
        for name, tensor in own.items():
            tensor.copy_(state[name])

    @property
    def _head(self) -> tuple[Tensor, Tensor]:
        """The weight [R, D] and the bias [R] of the model's output layer."""
        head = self.model.get_output_embeddings()
        bias = getattr(self.model, "final_logits_bias", head.bias)
        return head.weight, head.weight.new_zeros(
            len(head.weight)
        ) if bias is None else bias.flatten()

    def _to_float32_unless_autocast(self) -> None:
        """Convert half-precision weights to float32 when they are first used outside autocast."""
        weight = self._head[0]
        if weight.dtype.itemsize < 4 and not torch.is_autocast_enabled(weight.device.type):
            self.float()


class _Predictions:
    def __init__(self, network: HuggingFaceNetwork, features: Decoder) -> None:
        self._network, self._features = network, features

    def step(self, tokens: Tensor) -> Tensor:
        network = self._network
        if is_training := network.training:  # as when a method samples during an update
            network.eval()
        own = network.logits(self._features.step(tokens)).log_softmax(-1)  # [B, K, R]
        if is_training:
            network.train()
        log_probs = nn.functional.pad(own, (OFFSET, 0), value=-torch.inf)
        log_probs[..., EOS] = own[..., network.eos_id]
        log_probs[..., OFFSET + network.eos_id] = -torch.inf
        network.force_end_(log_probs, tokens)
        return log_probs

    def keep(self, sentences: Tensor, parents: Tensor) -> None:
        self._features.keep(sentences, parents)
