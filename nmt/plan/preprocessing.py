"""Plans the jobs that turn a model's cleaned corpora into token ids."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from nmt.direction import Direction
from nmt.errors import UserError
from nmt.plan.alignment import shard_name
from nmt.plan.arguments.base import Bitext, ModelChoice
from nmt.plan.arguments.text import (
    Binarize,
    CrossEntropy,
    CrossEntropyFilter,
    Exclude,
    Extend,
    Inherit,
    Subwords,
    Tokenize,
)
from nmt.plan.blueprint import Blueprint, PlannedModel
from nmt.plan.keys import by_key, key_of, maker_of
from nmt.settings.back_ends import uses_transformers
from nmt.settings.data import DEV
from nmt.settings.languages import Languages


class Preprocessing:
    """Plans one model's vocabulary, and the filtering and binarizing of its corpora."""

    def __init__(self, blueprint: Blueprint) -> None:
        self._blueprint, self._system, self._jobs = blueprint, blueprint.system, blueprint.jobs
        origin = self._system.origin
        self.origin: PlannedModel | None = blueprint.model(origin) if origin else None
        """The model whose vocabulary this one reuses, or None if it learns its own."""
        self.uses_transformers = uses_transformers(blueprint.planning.experiment, self._system)
        self.is_multilingual = len(blueprint.directions) > 1 or bool(
            self.origin and self.origin.is_multilingual
        )

    @cached_property
    def text(self) -> Path:
        """The result that holds the text pipeline: the tokeniser and the vocabulary."""
        if self.origin:
            return (
                self._extended(self.origin)
                if self.is_multilingual
                else self._inherited(self.origin)
            )
        blueprint, is_multilingual = self._blueprint, self.is_multilingual
        stored = blueprint.data[blueprint.directions[0]].stored
        # The vocabulary is learnt before the model-based filters run, so that systems which differ
        # only in those filters share it.
        corpora = [
            by_key(
                [
                    shard
                    for name, corpus in blueprint.data[direction].parallel.items()
                    for shard in self._tokenize(
                        name, self.without_held_out(corpus, direction), direction
                    )
                ]
            )
            for direction in blueprint.trained
        ]
        given = Subwords(
            corpora=corpora,
            languages=Languages.of(blueprint.directions if is_multilingual else [stored]),
            tokenization=self._system.tokenization,
            subwords=self._system.subwords,
            multilingual=self._system.multilingual if is_multilingual else None,
        )
        return self._jobs.add("multilingual" if is_multilingual else str(stored), given)

    @cached_property
    def new_languages(self) -> set[str]:
        """The source and target languages of a multilingual model that its starting model lacks."""
        if self.uses_transformers or not (self.origin and self.is_multilingual):
            return set()
        own, theirs = Languages.of(self._blueprint.directions), self.origin.languages
        return (set(own.source) - set(theirs.source)) | (set(own.target) - set(theirs.target))

    def binarized(self, name: str, direction: Direction) -> list[Path]:
        """Add the jobs that binarize a training corpus. Return a result for each shard."""
        corpus = self.without_held_out(self.filtered(name, direction), direction)
        if not self.origin:
            return [
                self._jobs.add(self._name_of(shard), Binarize(corpus=shard, text=self.text))
                for shard in self._tokenize(name, corpus, direction)
            ]
        # An inherited pipeline may tokenise differently, so `binarize` does the tokenising.
        whole, names = self._raw(corpus, direction), self._shard_names(name, direction)
        return [
            self._jobs.add(shard, whole.model_copy(update={"shard": i, "shards": len(names)}))
            for i, shard in enumerate(names)
        ]

    def binarize_whole(self, corpus: Path, direction: Direction) -> Path:
        """Tokenise and binarize a cleaned corpus in one job."""
        given = self._raw(self.without_held_out(corpus, direction), direction)
        return self._jobs.add(self._name_of(corpus), given)

    def filtered(self, name: str, direction: Direction) -> Path:
        """A cleaned corpus, after the similarity and dual cross-entropy filters if they are on."""
        data, training = self._blueprint.data[direction], self._system.training
        corpus = data.similar(name)
        if not (settings := self._system.cleaning.dual_cross_entropy):
            return corpus
        if DEV not in data.evaluation_sets:
            raise UserError(
                f"`cleaning.dual_cross_entropy` needs a dev set for {direction}. Add one to "
                "`data.dev`."
            )
        work = CrossEntropy(
            corpus=corpus,
            dev=data.evaluation_sets[DEV],
            forward=self._scoring_model("forward", settings.forward, data.stored),
            backward=self._scoring_model("backward", settings.backward, data.stored.opposite),
            shards=data.shards[name],
            device=training.device,
            precision=training.precision,
        )
        scores = [
            self._jobs.add(shard, work.model_copy(update={"shard": i}))
            for i, shard in enumerate(self._shard_names(name, direction))
        ]
        given = CrossEntropyFilter(
            corpus=corpus,
            scores=scores,
            dev=work.dev,
            forward=work.forward,
            backward=work.backward,
            max_score=settings.max_score,
        )
        return self._jobs.add(name + data.suffix, given)

    def filtered_corpora(self, direction: Direction) -> dict[str, Path]:
        """The filtered corpora by name, or none if the model does not have this direction."""
        data = self._blueprint.data.get(direction)
        return {name: self.filtered(name, direction) for name in data.parallel} if data else {}

    def without_held_out(self, corpus: Path, direction: Direction) -> Path:
        """A cleaned corpus, without sentences that are in other directions' dev and test sets.

        Corpora of several directions often share sentences. The `exclude` job that removes them is
        separate from `clean`, so that adding a direction does not clean the others again.
        """
        own, languages = self._blueprint.data[direction], {direction.source, direction.target}
        held_out = [
            Bitext(folder=folder, stored=data.stored)
            for data in self._blueprint.data.values()
            if data is not own and languages & {data.stored.source, data.stored.target}
            for folder in data.excluded
        ]
        if not held_out:
            return corpus
        held_out = sorted(set(held_out), key=key_of)
        given = Exclude(corpus=Bitext(folder=corpus, stored=own.stored), held_out=held_out)
        return self._jobs.add(self._name_of(corpus), given)

    def _inherited(self, origin: PlannedModel) -> Path:
        """Add the job that copies the text pipeline of a bilingual starting model."""
        (direction,) = self._blueprint.directions
        given = Inherit(
            model=origin.selected(),
            direction=direction,
            stored=self._blueprint.data[direction].stored,
            placeholders=bool(self._system.tokenization.placeholders),
            protect=self._system.tokenization.protect,
        )
        return self._jobs.add(self._blueprint.name, given)

    def _extended(self, origin: PlannedModel) -> Path:
        """Add the job that extends a starting model's vocabulary for new languages."""
        blueprint, system = self._blueprint, self._system
        extend = partial(
            Extend,
            model=origin.selected(),
            placeholders=bool(system.tokenization.placeholders),
            protect=system.tokenization.protect,
        )
        # A Hugging Face tokeniser gains only language codes, so no corpora are needed.
        if self.uses_transformers:
            languages = Languages.exactly(blueprint.directions)
            given = extend(languages=languages, corpora=[], prompt=system.prompt)
        else:
            corpora = [
                blueprint.bitext(self.without_held_out(corpus, direction), direction)
                for direction in blueprint.trained
                if self.new_languages & {direction.source, direction.target}
                for corpus in by_key([*blueprint.data[direction].parallel.values()])
            ]
            given = extend(languages=Languages.of(blueprint.directions), corpora=corpora)
        return self._jobs.add(blueprint.name, given)

    def _scoring_model(self, role: str, reference: str | None, direction: Direction) -> ModelChoice:
        """A model that scores pairs for dual cross-entropy.

        It is the one that `reference` names, or else a helper that trains on the unfiltered pairs.
        """
        blueprint = self._blueprint
        if reference:
            model = blueprint.model(reference, [direction])
        else:
            stored = [blueprint.data[trained].stored for trained in blueprint.trained]
            directions = tuple({d if role == "forward" else d.opposite: None for d in stored})
            helper = replace(
                blueprint,
                name=f"{blueprint.name}.{role}",
                system=self._system.plain(directions),
                directions=directions,
                helps=blueprint.helps or blueprint.name,
            )
            model = blueprint.planning.build(helper)
        return model.choice(model.selected_as_helper(), direction)

    def _raw(self, corpus: Path, direction: Direction) -> Binarize:
        stored = self._blueprint.data[direction].stored if self.is_multilingual else None
        return Binarize(corpus=corpus, text=self.text, raw=True, stored=stored)

    def _tokenize(self, name: str, corpus: Path, direction: Direction) -> list[Path]:
        names, stored = self._shard_names(name, direction), self._blueprint.data[direction].stored
        how = self._system.tokenization
        return [
            self._jobs.add(
                shard,
                Tokenize(
                    corpus=corpus, languages=stored, tokenization=how, shard=i, shards=len(names)
                ),
            )
            for i, shard in enumerate(names)
        ]

    def _shard_names(self, name: str, direction: Direction) -> list[str]:
        data = self._blueprint.data[direction]
        whole, count = name + data.suffix, data.shards[name]
        return [shard_name(whole, i, count) for i in range(count)]

    def _name_of(self, result: Path) -> str:
        return self._jobs[maker_of(result)].name
