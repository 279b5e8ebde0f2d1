"""The interface that each format implements."""

from abc import ABC, abstractmethod

from nmt.direction import Direction
from nmt.documents.files import File
from nmt.documents.segments import Segment, Targets
from nmt.errors import UserError
from nmt.languages import base_language, fitting, language_of


class Document(ABC):
    """A file taken apart into the segments to translate, and everything else.

    `direction` is that of the translation to come. It may be None if only the segments are wanted.
    """

    def __init__(self, file: File, direction: Direction | None) -> None:
        self.file, self.direction = file, direction
        self.segments = [segment for segment in self._extract() if segment.has_words]
        """The segments that have words, in the order of the file."""

    @abstractmethod
    def _extract(self) -> list[Segment]:
        """Parse the file, or raise `UserError`. Segments without words may be included."""

    @abstractmethod
    def merge(self, targets: Targets) -> bytes:
        """The file with the translations in place of their segments. Call it only once."""

    def finished(self) -> dict[str, bool]:
        """For each source text of a bilingual file, whether it has a translation that is not
        marked as a draft. Other formats have no entries."""
        return {}

    def check_lengths(self, characters: int) -> None:
        for segment in self.segments:
            if len(segment.text) > characters:
                raise UserError(
                    f"{self.file.name}, {segment.place}: longer than {characters:,} characters. "
                    "Split it into paragraphs."
                )

    def _check_language(self, side: str, stated: str | None) -> None:
        """Refuses a file that states another language than the model has on that side."""
        wanted = getattr(self.direction, side, "")
        if not (stated and language_of(stated) and language_of(wanted)):
            return
        # A model of British English can read American English, but it cannot write it.
        is_wrong_variety = side == "target" and not fitting(stated, [wanted])
        if base_language(stated) != base_language(wanted) or is_wrong_variety:
            raise UserError(
                f"{self.file.name} states the {side} language {stated}, and the model's is "
                f"{wanted}. Use another model, or correct the file."
            )
