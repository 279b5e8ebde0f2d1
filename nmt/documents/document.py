"""The interface that each document format implements."""

from abc import ABC, abstractmethod

from nmt.direction import Direction
from nmt.documents.files import File
from nmt.documents.segments import Segment, Targets
from nmt.errors import UserError
from nmt.languages import base_language, fitting, language_of


class Document(ABC):
    """A parsed file: the segments to translate, and what is needed to rebuild the file.

    `direction` is the language pair of the translation. It may be None if the caller only reads the
    segments. A subclass defines `_extract` and `merge`. A text format can do both with
    `nmt.documents.templates`, as in this complete format for lines of `key=value`:

        class Properties(Document):
            def _extract(self) -> list[Segment]:
                self._text = self.file.decode()
                self._template: Template = []
                for number, line in enumerate(self._text.lines(), 1):
                    key, sign, value = line.partition("=")
                    segment = Segment([value], f"line {number}")
                    self._template += key + sign, Slot(value, [segment], written)
                return list(segments_in(self._template))

            def merge(self, targets: Targets) -> bytes:
                return self._text.encode(fill(self._template, targets))
    """

    def __init__(self, file: File, direction: Direction | None) -> None:
        self.file, self.direction = file, direction
        self.segments = [segment for segment in self._extract() if segment.has_words]
        """The segments that have words, in the order of the file."""

    @abstractmethod
    def _extract(self) -> list[Segment]:
        """Parse `self.file` and return its segments, or raise `UserError` if it is malformed.

        Segments without words may be included. They are not sent to the translator.
        """

    @abstractmethod
    def merge(self, targets: Targets) -> bytes:
        """Return the file's bytes with each segment replaced by its translation.

        This may modify the parsed document, so call it only once.
        """

    def finished(self) -> list[tuple[str, str]]:
        """The entries that have a final translation, as pairs of a source key and a translation.

        They are compared to avoid overwriting finished work. A draft, such as a fuzzy entry of a PO
        file, is not final. A monolingual format has no such entries.
        """
        return []

    def check_lengths(self, characters: int) -> None:
        for segment in self.segments:
            if len(segment.text) > characters:
                raise UserError(
                    f"{self.file.name}, {segment.place}: longer than {characters:,} characters. "
                    "Split it into paragraphs."
                )

    def _check_language(self, side: str, stated: str | None) -> None:
        """Raise if the language that the file declares for `side` differs from the model's."""
        wanted = getattr(self.direction, side, "")
        if not (stated and language_of(stated) and language_of(wanted)):
            return
        # A model of British English can read American English, but it cannot write it.
        is_wrong_variety = side == "target" and not fitting(stated, [wanted])
        if base_language(stated) != base_language(wanted) or is_wrong_variety:
            raise UserError(
                f"{self.file.name} states the {side} language {stated}, but the model's {side} "
                f"language is {wanted}. Use another model, or correct the file."
            )
