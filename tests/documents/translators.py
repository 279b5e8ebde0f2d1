"""Stand-ins for a model, whose right result is known, or that misbehave on purpose."""

import random
import re
from dataclasses import dataclass
from string import ascii_letters

from nmt.documents.files import File
from nmt.documents.translating import translate_document

TAG = re.compile(r"(</?g\d+>|<x\d+/>)")
_CYRILLIC = "абцдефгхийклмнопщрстувшжызАБЦДЕФГХИЙКЛМНОПЩРСТУВШЖЫЗ"
TO_CYRILLIC = str.maketrans(ascii_letters, _CYRILLIC)
# Generated documents have Greek where nothing may be translated, so `cipher` changes that too.
_CIPHER = TO_CYRILLIC | str.maketrans("αβγδ", "աբգդ")
MARKUP = [
    *"<>&\"'[]()*_`\\|#!~{}$",
    *("<b>", "</p>", "<script>", "&amp;", "&#60;", "]]>", "<!--", "-->", "**", "![a](b)", "1."),
    *("- ", "> ", "===", "```", "\n", "\n\n", "\t", "\0", "\x0b", "{{a}}", "{\\an8}", "[^1]"),
    *("<g9>", "</g1>", "<x1/>", '\nmsgid "', " --> "),
]


@dataclass(frozen=True)
class Output:
    text: str
    confidence: float | None = None
    flags: tuple[str, ...] = ()


class Fake:
    """Translates with a function, and records each batch of texts."""

    def __init__(self, function=str, languages=("en", "de"), **output):
        self.function, self.languages, self.output = function, languages, output
        self.batches = []

    def translate_segments(self, texts):
        self.batches.append(list(texts))
        return [Output(self.function(text), **self.output) for text in self.batches[-1]]


def cipher(text):
    parts = TAG.split(text)
    parts[::2] = (part.translate(_CIPHER) for part in parts[::2])
    return "".join(parts)


def in_cyrillic(words):
    return [(word.translate(TO_CYRILLIC), context) for word, context in words]


def backwards(text):
    """The words in the opposite order, each still inside its own tags."""
    stack = [[]]
    for token in re.findall(r"</?g\d+>|<x\d+/>|\s+|[^\s<]+|<", cipher(text)):
        if re.fullmatch(r"<g\d+>", token):
            stack.append([])
        elif re.fullmatch(r"</g\d+>", token):
            inner = "".join(reversed(stack.pop()))
            stack[-1].append(f"<{token[2:]}{inner}{token}")
        else:
            stack[-1].append(token)
    return "".join(reversed(stack[0]))


def unruly(text):
    """Loses, repeats and shuffles words and tags, and writes the markup of every format."""
    chance = random.Random(text)
    tokens = [token for part in TAG.split(cipher(text)) for token in part.split()]
    tokens = [token for token in tokens for _ in range(chance.choice([0, 1, 1, 1, 1, 2]))]
    tokens += ["слово", *chance.choices(MARKUP, k=chance.randrange(4))]
    chance.shuffle(tokens)
    return "".join(token + chance.choice(["", " ", " "]) for token in tokens)


def translated(name, content, function=cipher, **options):
    """The translation of a file's content: text for text, and bytes for bytes."""
    data = content.encode() if isinstance(content, str) else content
    translate = (lambda text: function[text]) if isinstance(function, dict) else function
    result = translate_document(File(name, data), Fake(translate, **options)).data
    return result.decode() if isinstance(content, str) else result
