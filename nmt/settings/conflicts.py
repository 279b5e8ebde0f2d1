"""Finds settings in different sections of one system that cannot be used together."""

from collections.abc import Iterator

from nmt.errors import listing
from nmt.settings.augmentation import Augmentation
from nmt.settings.system import System


def conflicts(system: System) -> Iterator[str]:
    """Yield an error message for each conflict among the system's settings."""
    yield from _of_directions(system)
    yield from _of_text(system)
    if system.trains:
        yield from _of_validation(system)
        yield from _of_methods(system)


def _of_directions(system: System) -> Iterator[str]:
    targets = {direction.target for direction in system.languages.directions}
    if len(targets) > 1 and system.scoring.tokenizer in ("zh", "ja-mecab", "ko-mecab"):
        yield (
            f"`scoring.tokenizer: {system.scoring.tokenizer}` suits one language only. Remove it, "
            "and each direction gets the tokeniser of its target language"
        )
    if (
        system.is_multilingual
        and len(targets) > 1
        and system.prompt
        and "{target}" not in system.prompt
    ):
        yield (
            "`prompt` must have `{target}`, since the system has several target languages. Add it "
            "where the prompt names the language to translate into"
        )
    if not system.is_multilingual or not system.trains:
        return
    if not system.subwords.joint:
        yield "a model of several directions needs one vocabulary. Remove `subwords.joint`"
    if len(targets) > 1 and system.methods.reinforce and system.methods.reinforce.reward == "bleu":
        yield (
            "`methods.reinforce` cannot use BLEU as its reward with several target languages, "
            "since it has only one BLEU tokeniser. Set `reward: chrf`"
        )
    if system.methods.writes_both_languages:
        yield (
            "`bidirectional`, `online_backtranslation` and `denoising` do not work in a "
            "multilingual model. Set `multilingual: false`, or remove them and list both "
            "directions in `languages`"
        )


def _of_text(system: System) -> Iterator[str]:
    tokenization, augmentation = system.tokenization, system.augmentation
    words = system.subwords.method_for(tokenization) == "word"
    is_auto = tokenization.placeholders is None and tokenization.method == "moses" and not words
    if augmentation.placeholders and not (tokenization.placeholders or is_auto):
        yield "`augmentation.placeholders` needs `tokenization: {placeholders: true}`"
    if words and (tokenization.placeholders or augmentation.subword_dropout):
        yield (
            "`tokenization.placeholders` and `augmentation.subword_dropout` need subwords, and "
            "this system has a vocabulary of words. Remove them, or change `subwords.method`"
        )
    if tokenization.method == "segmented":
        if not words:
            yield (
                "`tokenization: {method: segmented}` takes text that is already split into "
                "subwords. Remove `subwords.method`"
            )
        if (
            system.backtranslation.monolingual
            or augmentation != Augmentation()
            or system.methods.distillation_at("sequence")
        ):
            yield (
                "back-translation, sequence-level distillation and augmentation make new text, "
                "which nmt cannot split in the way that your segmented text was. Remove them, or "
                "give unsegmented text"
            )
    blind = system.model.options().get("attention") == "none" and not system.origin
    if system.decoding.replace_unknown and (blind or not words):
        yield (
            "`decoding.replace_unknown` needs `subwords: {method: word}`, and a model with "
            "attention"
        )


def _of_validation(system: System) -> Iterator[str]:
    validation, kept, training = system.validation, system.checkpoints, system.training
    for name, wanted, which in (
        ("averaging.last", system.averaging.last, "last"),
        ("averaging.best", system.averaging.best, "best"),
        ("validation.average_last", validation.average_last or 0, "last"),
    ):
        if (most := getattr(kept, f"keep_{which}")) != "all" and wanted > most:
            yield (
                f"`{name}` is more than `checkpoints.keep_{which}`, so too few checkpoints are "
                "kept. Average fewer, or keep more"
            )
    for name in validation.monitor:
        given = system.data.test.get(name)
        if not (given.has_references if given else name in system.data.held_out[1:]):
            yield f"`validation.monitor` names {name!r}, which is not a test set with references"
    if validation.every == "off":
        has_loss = validation.loss_every not in (None, "off")
        if training.plateau and not has_loss:
            yield "`training.plateau` needs the dev loss. Set `validation.loss_every`"
        if training.patience and not (has_loss and validation.metric == "loss"):
            yield (
                "`training.patience` needs validations to count. Turn `validation.every` on, or "
                "set `validation.loss_every` and `validation.metric: loss`"
            )


def _of_methods(system: System) -> Iterator[str]:
    methods, training, corpora = system.methods, system.training, system.data.monolingual
    if methods.writes_both_languages and not system.subwords.joint:
        yield (
            "`bidirectional`, `online_backtranslation` and `denoising` make the model write both "
            "languages, so it needs one vocabulary for both. Remove `subwords.joint`"
        )
    if methods.follow_limit and not training.has_length:
        yield (
            "a method or a phase starts or stops at a fraction of the training, whose length is "
            "unknown when `training.patience` is the only limit. Set `training.epochs`, `steps` "
            "or `minutes` too. Otherwise remove `bidirectional`, set `after: 0` in "
            "`online_backtranslation`, and give the lengths of `methods.phases` in steps"
        )
    if methods.rdrop and system.model.dropout == 0:
        yield (
            "`methods.rdrop` has no effect without dropout. Raise `model.dropout`, or remove R-Drop"
        )
    if methods.curriculum and not training.shuffle:
        yield (
            "`methods.curriculum` sets the order of the pairs, so `training.shuffle` has no "
            "effect. Remove one of them"
        )
    for method, names in methods.monolingual().items():
        for name in set(names) - corpora.keys():
            yield (
                f"`methods.{method}` names {name!r}, but the monolingual corpora are: "
                f"{listing(corpora)}"
            )
    if (denoising := methods.denoising) and denoising.monolingual:
        named = [corpora[name] for name in denoising.monolingual if name in corpora]
        if not any(getattr(corpus, side) for corpus in named for side in denoising.sides):
            yield f"`methods.denoising` names no corpus with {' or '.join(denoising.sides)} text"
