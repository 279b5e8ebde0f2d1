"""A small English-German corpus generated from a grammar, so that the example needs no download.

The task is not word for word: German articles and adjectives agree in gender and case, a fronted
adverb moves the subject behind the verb, and a modal verb sends the main verb to the end.
"""

import random
from pathlib import Path


def _entries(table: str) -> list[list[str]]:
    return [entry.split() for entry in table.split("|")]


# English, German, gender
ANIMATE = _entries(
    "dog Hund m|teacher Lehrer m|bird Vogel m|doctor Arzt m|king König m|baker Bäcker m|"
    "fox Fuchs m|painter Maler m|cat Katze f|woman Frau f|goat Ziege f|aunt Tante f|"
    "singer Sängerin f|mouse Maus f|child Kind n|horse Pferd n|girl Mädchen n|sheep Schaf n"
)
THINGS = _entries(
    "ball Ball m|key Schlüssel m|chair Stuhl m|hat Hut m|letter Brief m|spoon Löffel m|"
    "flower Blume f|bottle Flasche f|lamp Lampe f|bag Tasche f|map Karte f|clock Uhr f|"
    "book Buch n|boat Boot n|picture Bild n|bicycle Fahrrad n|knife Messer n|shirt Hemd n"
)
PLACES = _entries(
    "garden Garten m|tree Baum m|tower Turm m|church Kirche f|bridge Brücke f|"
    "school Schule f|house Haus n|castle Schloss n|tent Zelt n"
)
ADJECTIVES = _entries(
    "small klein|big groß|red rot|green grün|white weiß|black schwarz|new neu|"
    "beautiful schön|heavy schwer|wet nass|dirty schmutzig|strange seltsam"
)
# English, German infinitive, German third person
VERBS = _entries(
    "see sehen sieht|find finden findet|buy kaufen kauft|paint malen malt|take nehmen nimmt|"
    "hold halten hält|sell verkaufen verkauft|hide verstecken versteckt|lose verlieren verliert"
)
MODALS = [("can", "kann"), ("must", "muss"), ("wants to", "will")]
ADVERBS = [("today", "heute"), ("sometimes", "manchmal"), ("now", "jetzt"), ("often", "oft")]
PREPOSITIONS = [("behind", "hinter"), ("beside", "neben"), ("in front of", "vor")]

# By case and gender: the definite article and its adjective ending, then the indefinite ones.
DECLENSION = {
    "nominative": {"m": "der e ein er", "f": "die e eine e", "n": "das e ein es"},
    "accusative": {"m": "den en einen en", "f": "die e eine e", "n": "das e ein es"},
    "dative": {"m": "dem en einem en", "f": "der en einer en", "n": "dem en einem en"},
}


def write_toy_corpus(
    folder: Path, train: int = 1200, held_out: int = 200, monolingual: int = 2400
) -> None:
    """Write train, dev, test and mono files for `en` and `de`, with no sentence in two of them."""
    sizes = {"train": train, "dev": held_out, "test": held_out, "mono": monolingual}
    rng = random.Random(0)
    seen: set[str] = set()
    folder.mkdir(parents=True, exist_ok=True)
    for name, size in sizes.items():
        pairs: list[tuple[str, str]] = []
        while len(pairs) < size:
            english, german = _sentence(rng)
            if english not in seen:
                seen.add(english)
                pairs.append((english, german))
        for side, language in enumerate(("en", "de")):
            text = "".join(f"{pair[side]}\n" for pair in pairs)
            (folder / f"{name}.{language}").write_text(text, "utf-8")


def _sentence(rng: random.Random) -> tuple[str, str]:
    subject, subject_de = _noun_phrase(rng, ANIMATE, "nominative")
    rest, rest_de = _noun_phrase(rng, THINGS + ANIMATE, "accusative")
    if rng.random() < 0.5:
        preposition, preposition_de = rng.choice(PREPOSITIONS)
        place, place_de = _noun_phrase(rng, PLACES, "dative")
        rest, rest_de = f"{rest} {preposition} {place}", f"{rest_de} {preposition_de} {place_de}"

    stem, infinitive, finite = rng.choice(VERBS)
    verb = f"{stem}s"
    if rng.random() < 0.4:
        modal, finite = rng.choice(MODALS)
        verb, rest_de = f"{modal} {stem}", f"{rest_de} {infinitive}"

    english, german = f"{subject} {verb} {rest}.", f"{subject_de} {finite} {rest_de}."
    if rng.random() < 0.4:
        adverb, fronted = rng.choice(ADVERBS)
        english, german = f"{adverb}, {english}", f"{fronted} {finite} {subject_de} {rest_de}."
    return english[0].upper() + english[1:], german[0].upper() + german[1:]


def _noun_phrase(rng: random.Random, nouns: list[list[str]], case: str) -> tuple[str, str]:
    english, german, gender = rng.choice(nouns)
    definite = rng.random() < 0.6
    forms = DECLENSION[case][gender].split()
    article, ending = forms[:2] if definite else forms[2:]
    if rng.random() < 0.5:
        adjective, stem = rng.choice(ADJECTIVES)
        english, german = f"{adjective} {english}", f"{stem}{ending} {german}"
    determiner = "the" if definite else "an" if english[0] in "aeiou" else "a"
    return f"{determiner} {english}", f"{article} {german}"
