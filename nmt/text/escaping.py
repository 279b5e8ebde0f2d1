"""Reversibly escaping a character that a later step treats as special, such as `▁`."""

import re


class Escape:
    """Writes `character` as `mark` followed by "1", and `mark` itself as `mark` followed by "0"."""

    def __init__(self, character: str, mark: str) -> None:
        self._character, self._mark = character, mark
        self._escaped = re.compile(f"{mark}([01])")

    def hide(self, text: str) -> str:
        return text.replace(self._mark, f"{self._mark}0").replace(self._character, f"{self._mark}1")

    def restore(self, text: str) -> str:
        return self._escaped.sub(lambda m: self._character if m[1] == "1" else self._mark, text)
