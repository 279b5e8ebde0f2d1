"""Checking a direction against the languages in a model's tokeniser settings or model card."""

import json
from collections.abc import Iterable
from pathlib import Path

import yaml

from nmt.direction import Direction
from nmt.languages import base_language
from nmt.text.huggingface.codes import MARIAN, is_one_language, token_for

_MANY = {"multilingual", "mul"}


def marian_mismatch(folder: Path, direction: Direction) -> str | None:
    """Why a Marian model does not translate in this direction, or None if it may.

    The reason is worded to follow the model's name in a message. A target code in the vocabulary
    overrides the stated target language: opus-mt-en-zh also has `>>yue<<`.
    """
    settings = folder / "tokenizer_config.json"
    stated = json.loads(settings.read_bytes()) if settings.is_file() else {}
    theirs = [str(stated.get(f"{side}_lang") or "") for side in ("source", "target")]
    sides = [(theirs[0], direction.source)]
    if not token_for(direction.target, _target_codes(folder)):
        sides.append((theirs[1], direction.target))
    for code, wanted in sides:
        differs = is_one_language(code) and base_language(code) != base_language(wanted)
        # A group of languages, such as `ROMANCE`, has its members in the model card.
        if differs or (code and not is_one_language(code) and unlisted_in_card(folder, [wanted])):
            return (
                f"translates from {theirs[0]} to {theirs[1]}, and not from {direction.source} to "
                f"{direction.target}"
            )
    return None


def _target_codes(folder: Path) -> dict[str, str]:
    try:
        return MARIAN.codes(json.loads((folder / "vocab.json").read_bytes()))
    except (OSError, ValueError):  # loading the tokeniser reports a bad vocabulary
        return {}


def unlisted_in_card(folder: Path, languages: Iterable[str]) -> str | None:
    """The first of `languages` that the model card does not list.

    None if the card lists them all, lists no language, or calls the model multilingual.
    """
    card = folder / "README.md"
    parts = card.read_text("utf-8", "replace").split("---", 2) if card.is_file() else []
    try:  # BaseLoader keeps strings, or Norwegian's code `no` would be read as false
        listed = yaml.load(parts[1], yaml.BaseLoader)["language"]
    except (IndexError, KeyError, TypeError, yaml.YAMLError):
        return None
    known = {
        base_language(str(code)) for code in (listed if isinstance(listed, list) else [listed])
    }
    if not known or known & _MANY:
        return None
    return next((code for code in languages if base_language(code) not in known), None)
