"""The part of `Translator` that needs torch: searching, attention weights and scoring pairs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from nmt.data.batch import Example
from nmt.decoding.alignments import Attention
from nmt.decoding.choice import choose_direction
from nmt.decoding.forced import attention_of, log_probabilities
from nmt.decoding.search import Search
from nmt.errors import UserError
from nmt.hardware import choose_device
from nmt.models.ensemble import Ensemble
from nmt.models.folder import TranslationModel
from nmt.settings.decoding import Decoding


class Networks:
    """One model, or the members of an ensemble, set to one direction."""

    def __init__(
        self,
        model: Sequence[Path] | TranslationModel | Ensemble,
        weights: Sequence[float] | None,
        device: str,
        precision: str,
        languages: tuple[str | None, str | None],
    ) -> None:
        self._precision = precision
        if isinstance(model, TranslationModel):  # its direction is already set
            self.models = Ensemble.of(model)
            return
        if not isinstance(model, Ensemble):
            model = Ensemble.load(model, weights, choose_device(device))
        members = [m.for_direction(choose_direction(m.text, *languages)) for m in model.members]
        self.models = replace(model, members=members)

    def search(self, settings: Decoding, seed: int) -> Search:
        members, weights = self.models.members, self.models.weights
        networks, banned = [m.network for m in members], members[0].text.target.never_output
        return Search(networks, weights, banned, settings, seed, self._precision)

    def log_probabilities(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, int]]:
        return log_probabilities(self.models, pairs, self._precision)

    @cached_property
    def attending(self) -> int:
        """The index of the first member that has attention, or 0 if none has."""
        for index, member in enumerate(self.models.members):
            example = Example(*member.text.encode_pair("a", "a"))
            if attention_of(member.network, [example], self._precision):
                return index
        return 0

    def attention(self, pairs: Sequence[tuple[list[int], list[int]]]) -> list[Attention]:
        """The attention [T + 1, S + 1] of the member `attending`, for each pair of ids."""
        network = self.models.members[self.attending].network
        matrices = attention_of(network, [Example(*pair) for pair in pairs], self._precision)
        if matrices is None:
            raise UserError(
                "Alignments and `replace_unknown` need a model that has attention, and this one "
                "has none. Translate without them, or use another model."
            )
        return [matrix.numpy() for matrix in matrices]
