"""The files of a CTranslate2 export. This module avoids torch, so translating starts quickly."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from nmt.models.description import FORMAT, check_digests, saved_decoding, write_description
from nmt.settings.decoding import Decoding
from nmt.storage import read_json
from nmt.text.pipeline import TextPipeline
from nmt.text.vocabulary import Vocabulary

DESCRIPTION = "export.json"
SHORTLIST = "vmap.txt"
MAX_POSITIONS = 2048


def is_export(folder: Path) -> bool:
    return (folder / DESCRIPTION).is_file()


def decoding_of(folder: Path) -> Decoding:
    """An export's decoding settings. This also checks that its files belong together."""
    description = read_json(folder / DESCRIPTION, FORMAT)
    check_digests(folder / DESCRIPTION, description)
    return saved_decoding(folder / DESCRIPTION, description)


def names_in(vocabulary: Vocabulary) -> list[str]:
    """The tokens' names for CTranslate2.

    A subword that is spelt like a reserved symbol gets a trailing space, so that names are unique.
    """
    symbols = set(vocabulary.tokens[: vocabulary.reserved])
    return [
        f"{t} " if i >= vocabulary.reserved and t in symbols else t
        for i, t in enumerate(vocabulary.tokens)
    ]


def describe(folder: Path, text: TextPipeline, weights: str, decoding: Decoding) -> None:
    """Write the text pipeline and `export.json`.

    Call this last, since it hashes the other files.
    """
    text.save(folder)
    description = {"weights": weights, "decoding": decoding.identity()}
    write_description(folder / DESCRIPTION, description)


def write_shortlist(
    folder: Path, vocabulary: Vocabulary, always: Iterable[int], by_source: Mapping[int, list[int]]
) -> None:
    """Write CTranslate2's vocabulary map. Each line has a source token, a tab, and target tokens.

    The line without a source token lists the tokens that are always allowed. Spaces separate the
    tokens, so the few names that contain a space are left out.
    """
    names = names_in(vocabulary)
    rows = [("", always), *((names[source], targets) for source, targets in by_source.items())]
    lines = (
        f"{source}\t{' '.join(names[i] for i in targets if ' ' not in names[i])}\n"
        for source, targets in rows
        if " " not in source
    )
    (folder / SHORTLIST).write_bytes("".join(lines).encode())
