"""Made-up documents whose right links are known."""

from itertools import product
from random import Random

from tests.toy import CYRILLIC

WORDS = ["".join(letters) for letters in product("bdgklmnprs", "aeiou", "bdgklmnprs", "ao")]
ENGLISH = [
    "The train leaves the station at 9 every morning.",
    "Please bring your ticket and 2 photographs with you.",
    "Children under 14 years of age travel without paying.",
    "We are sorry that the restaurant has been closed since 2019.",
]
GERMAN = [
    "Der Zug verlässt den Bahnhof jeden Morgen um 9.",
    "Bitte bringen Sie Ihre Fahrkarte und 2 Fotos mit.",
    "Kinder unter 14 Jahren reisen, ohne zu bezahlen.",
    "Es tut uns leid, dass das Restaurant seit 2019 geschlossen ist.",
]


def sentence(rng):
    return " ".join(rng.choices(WORDS, k=rng.randint(4, 14))).capitalize() + "."


def in_cyrillic(text):
    return text.translate(CYRILLIC)


def made_up(shapes, seed=0, translate=str):
    """A document, its translation, and their links. Two sentences are one on the other side."""
    rng, source, target, links = Random(seed), [], [], []
    for a, b in shapes:
        parts = [sentence(rng) for _ in range(max(a, b))]
        whole = " ".join(part[:-1].lower() for part in parts).capitalize() + "."
        links.append((range(len(source), len(source) + a), range(len(target), len(target) + b)))
        source += parts if a > 1 else [whole] * a
        target += map(translate, parts if b > 1 else [whole] * b)
    return (source, target), links


def write_site(folder, documents=8, sentences=10, languages=("de",)):
    """Markdown in English, and HTML in the others. Return each English sentence's document."""
    origins = {}
    for number in range(documents):
        name = f"part{number % 2}/page{number}"
        (source, target), _ = made_up([(1, 1)] * sentences + [(1, 0)], number)
        files = {f"en/{name}.md": "\n\n".join(source)}
        for code in languages:
            texts = map(in_cyrillic, target) if code != "de" else (t[:-1] + " ja." for t in target)
            files[f"{code}/{name}.html"] = "".join(f"<p>{text}</p>" for text in texts)
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(content, "utf-8")
        origins |= dict.fromkeys(source, name)
    return origins
