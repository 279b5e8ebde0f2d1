"""Searching over any number of sentences, in batches that fit in memory."""

import logging
from collections.abc import Mapping

import numpy as np
import torch

from nmt.data.batch import cut_by_padded_size, pad
from nmt.decoding.beam import beam_search
from nmt.decoding.hypotheses import Constraints, Hypothesis
from nmt.decoding.sampling import sample
from nmt.errors import UserError
from nmt.hardware import mixed_precision, unless_out_of_memory
from nmt.models.interface import Seq2Seq
from nmt.settings.decoding import Decoding

log = logging.getLogger(__name__)


class Search:
    def __init__(self, network: Seq2Seq, banned: list[int], settings: Decoding, seed: int) -> None:
        self._network, self._settings, self._seed = network, settings, seed
        self._device = next(network.parameters()).device
        self._banned = torch.tensor(banned, device=self._device)
        self._batch_tokens = settings.batch_tokens or (
            4096 if self._device.type == "cpu" else 65536
        )

    def __call__(self, sources: Mapping[int, list[int]], n: int) -> dict[int, list[Hypothesis]]:
        """The `n` best hypotheses or `n` samples, best first, for sources by line number.

        A line's number seeds its samples: they owe nothing to the other lines.
        """
        width, penalty = self._hypotheses(n), self._settings.length_penalty
        order = sorted(sources, key=lambda i: -len(sources[i]))
        sizes = [(len(sources[i]) + 1) * width for i in order]
        found: dict[int, list[Hypothesis]] = {}
        while (done := len(found)) < len(order):
            for run in cut_by_padded_size(sizes[done:], self._batch_tokens):
                batch = {i: sources[i] for i in order[done + run.start : done + run.stop]}
                if results := unless_out_of_memory(self._search, batch, width):
                    found.update(zip(batch, results, strict=True))
                    continue
                if len(batch) == 1:
                    raise UserError(
                        "One sentence does not fit in memory. Lower the beam or "
                        "`decoding.max_source_length`, or ask for more memory."
                    )
                self._batch_tokens = len(batch) * sizes[len(found)] // 2
                log.warning("Out of memory: batches now hold %d tokens.", self._batch_tokens)
                break
        return {i: sorted(found[i], key=lambda h: -h.score(penalty))[:n] for i in sources}

    def _hypotheses(self, n: int) -> int:
        """How many it must follow for each sentence, to give `n`."""
        width = {"beam": self._settings.beam, "greedy": 1}.get(self._settings.method, n)
        if not 1 <= n <= width:
            raise UserError(
                f"A beam of {width} cannot give {n} translations. Raise the beam to {n}."
            )
        return width

    @torch.no_grad()
    def _search(self, batch: dict[int, list[int]], width: int) -> list[list[Hypothesis]]:
        settings, sources = self._settings, list(batch.values())
        ratio, margin = settings.max_length_ratio, settings.max_length_margin
        constraints = Constraints(self._banned, [int(ratio * len(s) + margin) for s in sources])
        with mixed_precision(self._device):
            decoder = self._network.start(pad(sources).to(self._device), width)
            if settings.method in ("beam", "greedy"):
                return beam_search(decoder, constraints, width, settings.length_penalty)
            generators = [np.random.default_rng([self._seed, number]) for number in batch]
            top_k = settings.top_k if settings.method == "top_k" else None
            return sample(decoder, constraints, width, settings.temperature, top_k, generators)
