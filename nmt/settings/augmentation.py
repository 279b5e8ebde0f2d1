"""Settings for the random changes that are made to training pairs on the fly."""

from nmt.settings.section import Auto, Probability, Section


class Augmentation(Section):
    """On-the-fly data augmentation. Each value is the probability that a training pair is changed
    in that way. The choices are made anew in each epoch, and depend on the seed."""

    uppercase: Probability = 0.0
    """Probability that both sides are converted to UPPER CASE."""
    titlecase: Probability = 0.0
    """Probability that both sides are converted to Title Case."""
    typos: Probability = 0.0
    """Probability that one or more typing errors are put into the source."""
    urls: Probability = 0.0
    """Probability that the same made-up URL or e-mail address is added to both sides, which teaches
    the model to copy them."""
    numbers: Probability = 0.0
    """Probability that the same number is added to both sides."""
    emoji: Probability = 0.0
    """Probability that the same emoji is added to both sides."""
    placeholders: Auto[Probability] = None
    """Probability that the same inline codes are added to both sides. `auto` is 0.1 if
    `tokenization.placeholders` is on, and otherwise 0."""
    terms: Auto[Probability] = None
    """Probability that the translation of a word or two is written into the source, which teaches
    the model to follow a glossary. `auto` is 0.25 if `tokenization.placeholders` is on and the
    languages share a vocabulary, and otherwise 0."""
    matches: Auto[Probability] = None
    """Probability that the target of the most similar other pair, if there is a close one, is
    appended to the source. This teaches the model to use fuzzy matches from a translation memory.
    `auto` is 0.8 if `memory` is set and the languages share a vocabulary, and otherwise 0."""
    subword_dropout: Probability = 0.0
    """Probability that a source subword is split into two smaller subwords. Unlike the other
    settings here, this applies to each subword and not to each pair."""
