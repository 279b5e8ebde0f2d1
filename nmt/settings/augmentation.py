"""Changes made to pairs as they are trained on."""

from nmt.settings.section import Auto, Probability, Section


class Augmentation(Section):
    """Chances that a pair is altered, drawn afresh in each epoch from the seed."""

    uppercase: Probability = 0.0
    """Both sides are put in UPPER CASE."""
    titlecase: Probability = 0.0
    """Both sides are put in Title Case."""
    typos: Probability = 0.0
    """The source gets a typing error or several."""
    urls: Probability = 0.0
    """Both sides get the same made-up URL or e-mail address, to be copied through."""
    numbers: Probability = 0.0
    """Both sides get the same number."""
    emoji: Probability = 0.0
    """Both sides get the same emoji."""
    placeholders: Auto[Probability] = None
    """Both sides get the same inline codes. `auto` is 0.1 with `tokenization.placeholders`."""
    terms: Auto[Probability] = None
    """The source gets the translation of a word or two, as a glossary will give it. `auto` is 0.25
    with placeholders."""
    matches: Auto[Probability] = None
    """The source is followed by the translation of the nearest other pair, if one is near enough.
    `auto` is 0.8 with `memory`."""
    subword_dropout: Probability = 0.0
    """Not for a pair, but for each subword of the source: it falls into the two it was made of."""
