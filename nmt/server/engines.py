"""The served models, and the choice among them by a request's languages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from nmt.direction import Direction
from nmt.documents.translating import SegmentTranslator
from nmt.errors import UserError, listing
from nmt.languages import base_language, fitting


@dataclass(eq=False)
class Engine:
    """One model in one of its directions. Requests for the same engine can share a batch."""

    model: str
    direction: Direction
    load: Callable[[], SegmentTranslator]

    @cached_property
    def translator(self) -> SegmentTranslator:
        """The translator, created on first use, since a model may have hundreds of directions."""
        return self.load()


class Engines:
    """All engines, in command-line order. A request goes to the first that matches it."""

    def __init__(self, engines: Sequence[Engine]) -> None:
        self.directions: dict[str, list[Direction]] = {}
        """Each model's directions, by its name."""
        self._by_languages: dict[str, dict[str, list[Engine]]] = {}
        for engine in engines:
            self.directions.setdefault(engine.model, []).append(engine.direction)
            targets = self._by_languages.setdefault(engine.direction.source, {})
            targets.setdefault(engine.direction.target, []).append(engine)

    @property
    def targets(self) -> dict[str, list[str]]:
        """Map each served language to those it can be translated into, which may be none."""
        sources = {source: list(targets) for source, targets in self._by_languages.items()}
        return sources | {t: [] for found in sources.values() for t in found if t not in sources}

    def summary(self) -> str:
        """A line for each model, with its directions."""
        served = self.directions.items()
        return "\n".join(f"{name}: {listing(map(str, found))}" for name, found in served)

    def sources_for(self, target: str, model: str | None) -> list[str]:
        found = [source for source in self._by_languages if self._find(source, target, model)]
        if not found:
            raise self._unserved(f"into {target}", model)
        return found

    def choose(self, source: str, target: str, model: str | None) -> Engine:
        for known in _matching(source, list(self._by_languages)):
            if engine := self._find(known, target, model):
                return engine
        raise self._unserved(f"from {source} into {target}", model)

    def _find(self, source: str, target: str, model: str | None) -> Engine | None:
        targets = self._by_languages[source]
        engines = (engine for known in _matching(target, [*targets]) for engine in targets[known])
        return next((engine for engine in engines if model in (None, engine.model)), None)

    def _unserved(self, languages: str, model: str | None) -> UserError:
        if model is not None and model not in self.directions:
            return UserError(f"There is no model {model}. Use one of: {listing(self.directions)}.")
        names = [model] if model else self.directions
        served = dict.fromkeys(str(d) for name in names for d in self.directions[name])
        subject = f"The model {model} does not translate" if model else "No model translates"
        return UserError(f"{subject} {languages}. Use one of: {listing(served)}.")


def _matching(wanted: str, known: list[str]) -> list[str]:
    """The known codes that match `wanted`, an exact match first. `de_AT` matches a model's `de`."""
    alike = [code for code in known if base_language(code) == base_language(wanted)]
    return [wanted] * (wanted in known) + fitting(wanted, alike or known)
