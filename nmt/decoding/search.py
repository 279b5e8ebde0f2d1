"""Searching over any number of sentences, in batches that fit in memory."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import torch

from nmt.data.batch import cut_by_padded_size, pad
from nmt.decoding.beam import beam_search
from nmt.decoding.constraints import Constraints
from nmt.decoding.guided import guided_search
from nmt.decoding.hypotheses import Guide, Hypothesis, Source, hypotheses_for
from nmt.decoding.sampling import sample
from nmt.errors import UserError
from nmt.hardware import threaded_map, to_device, unless_out_of_memory
from nmt.models.combined import JointDecoder
from nmt.models.ensemble import mix
from nmt.models.interface import Seq2Seq
from nmt.precision import mixed_precision
from nmt.settings.decoding import Decoding

log = logging.getLogger(__name__)

_BATCH_TOKENS = {"cpu": 8192, "cuda": 65536}
_GUIDED_BEAM, _MAX_GUIDED_BEAM = 8, 48


class Search:
    def __init__(
        self,
        networks: Sequence[Seq2Seq],
        weights: Sequence[float],
        banned: list[int],
        settings: Decoding,
        seed: int,
        precision: str,
    ) -> None:
        self._networks = networks
        self._weights = weights
        self._settings = settings
        self._seed = seed
        self._precision = precision
        self._device = next(networks[0].parameters()).device
        self._banned = to_device(torch.tensor(banned), self._device)
        self._batch_tokens = settings.batch_tokens or _BATCH_TOKENS[self._device.type]

    def __call__(self, sources: Mapping[int, Source], n: int) -> dict[int, list[Hypothesis]]:
        """The `n` best hypotheses or `n` samples of each source, best first, by line number.

        A line's number seeds its samples, so they do not depend on the other lines.
        """
        return self._in_batches(sources, n, hypotheses_for(self._settings, n), {})

    def guided(
        self, sources: Mapping[int, Source], guides: Mapping[int, Guide]
    ) -> dict[int, list[Hypothesis]]:
        """For each line, a list with the best hypothesis that meets its constraints, if any."""
        by_width: dict[int, dict[int, Source]] = {}
        for i, guide in guides.items():  # two hypotheses for each token that is required
            width = min(_MAX_GUIDED_BEAM, _GUIDED_BEAM * (1 + 2 * guide.tokens // _GUIDED_BEAM))
            by_width.setdefault(width, {})[i] = sources[i]
        found = (self._in_batches(some, width, width, guides) for width, some in by_width.items())
        return {i: hypotheses for some in found for i, hypotheses in some.items()}

    def _in_batches(
        self, sources: Mapping[int, Source], n: int, width: int, guides: Mapping[int, Guide]
    ) -> dict[int, list[Hypothesis]]:
        penalty = self._settings.length_penalty
        order = sorted(sources, key=lambda i: -_length(sources[i]))
        sizes = [(_length(sources[i]) + 1) * width for i in order]
        found: dict[int, list[Hypothesis]] = {}
        attempt = partial(unless_out_of_memory, partial(self._search, width=width, guides=guides))
        while (done := len(found)) < len(order):
            runs = cut_by_padded_size(sizes[done:], self._batch_tokens)
            batches = [{i: sources[i] for i in order[done + r.start : done + r.stop]} for r in runs]
            with threaded_map(self._device, len(batches)) as apply:
                for batch, results in zip(batches, apply(attempt, batches), strict=True):
                    if results is None:
                        self._shrink(len(batch), sizes[len(found)])
                        break
                    found.update(zip(batch, results, strict=True))
        return {i: sorted(found[i], key=lambda h: -h.score(penalty))[:n] for i in sources}

    def _shrink(self, sentences: int, size: int) -> None:
        """Halve the batch size, after a batch of `sentences` × `size` tokens ran out of memory."""
        if sentences == 1:
            raise UserError(
                "One sentence does not fit in memory. Lower the beam or "
                "`decoding.max_source_length`, or ask for more memory."
            )
        self._batch_tokens = sentences * size // 2
        log.warning("Out of memory: batches now hold %d tokens.", self._batch_tokens)

    def _search(
        self, batch: dict[int, Source], width: int, guides: Mapping[int, Guide]
    ) -> list[list[Hypothesis]]:
        settings, sources = self._settings, list(batch.values())
        followed = [guides.get(i, Guide()) for i in batch]
        limits = [
            settings.longest_output(len(source[0])) + guide.tokens
            for source, guide in zip(sources, followed, strict=True)
        ]
        constraints = Constraints(self._banned, limits)
        with self._without_gradients(), mixed_precision(self._device, self._precision):
            views = (to_device(pad(view), self._device) for view in zip(*sources, strict=True))
            decoders = [n.start(view, width) for n, view in zip(self._networks, views, strict=True)]
            decoder = JointDecoder(decoders, partial(mix, weights=self._weights))
            if guides:
                return guided_search(decoder, constraints, followed, width, settings.length_penalty)
            if settings.method in ("beam", "greedy"):
                return beam_search(decoder, constraints, width, settings.length_penalty)
            generators = [np.random.default_rng([self._seed, number]) for number in batch]
            top_k = settings.top_k if settings.method in ("top_k", "mbr") else None
            return sample(decoder, constraints, width, settings.temperature, top_k, generators)

    def _without_gradients(self) -> torch.inference_mode | torch.no_grad:
        """Inference mode where it is safe, since it makes a search's many small operations cheaper.

        A network in training mode caches its dropout masks, and a backward pass cannot use ones
        that were made in inference mode. On a GPU, the gain has not been measured.
        """
        is_training = any(network.training for network in self._networks)
        return (
            torch.no_grad() if is_training or self._device.type != "cpu" else torch.inference_mode()
        )


def _length(source: Source) -> int:
    return max(map(len, source))
