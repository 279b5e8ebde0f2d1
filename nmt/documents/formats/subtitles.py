"""SRT and WebVTT subtitles.

A cue is one timed subtitle. A sentence that spans several cues is translated as a whole, and its
translation is then split across the same cues.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise

from nmt.documents.codes import Code, Piece, Role, joined, pairs_in, text_of
from nmt.documents.document import Document
from nmt.documents.files import LINE_END
from nmt.documents.layout import cut, spread, stripped
from nmt.documents.scripts import ends_sentence, space_between
from nmt.documents.segments import Segment, Targets
from nmt.documents.templates import written
from nmt.errors import UserError
from nmt.text.sentences import split_sentences

_TIME = r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[,.:](\d{1,3}))?"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}")
_DASH = re.compile(r"\s*(?:[-‐–—](?!\d)|>>)\s*|\s*[A-Z][A-Z .]{1,20}: +")
_SOUND = re.compile(r"[(\[（].*[)\]）]|[♪♫#].*")
_WORD_TIMES = re.compile(r"<[\d:.]+>|</?c(?:\.[^<>]*)?>")
_MAX_PAUSE, _MAX_PAUSE_BEFORE_LOWER_CASE = 2.0, 10.0  # seconds between cues of one sentence
# A sentence is cut after this many characters, because automatic captions have no punctuation.
_MAX_SENTENCE = 400
_LINE_WIDTH = 42  # the usual limit of subtitling guidelines


@dataclass(eq=False)
class _Turn:
    """What one speaker says in one cue."""

    cue: "_Cue"
    dash: list[Piece]
    """The dash or name that marks a new speaker, if any."""
    segment: Segment
    lines: list[int]
    """The length of each of its lines."""
    translation: list[Piece] = field(default_factory=list)

    @property
    def voice(self) -> list[str]:
        codes = (piece for piece in self.segment.before if isinstance(piece, Code))
        return [code.markup for code in codes if code.name == "v"]


@dataclass(eq=False)
class _Cue:
    start: float
    end: float
    lines: range
    """The indices of its lines of text in the file."""
    turns: list[_Turn] = field(default_factory=list)
    repeats: "_Cue | None" = None
    """In rolling captions, the earlier cue whose text is repeated as this cue's first line."""


_Fragment = tuple[_Turn, list[Piece]]
"""The part of a sentence that lies in one turn."""


class SubRip(Document):
    _markup = re.compile(r"(</?[A-Za-z][^<>]*>|\{\\[^{}]*\}|\\[Nh])")

    def _extract(self) -> list[Segment]:
        self._text = self.file.decode()
        self._lines = self._text.lines()
        self._sentences: dict[Segment, list[_Fragment]] = {}
        sentences: list[list[_Fragment]] = []
        self._all_cues = list(self._cues())
        self._is_rolling = self._find_repeats()
        for cue in self._all_cues:
            cue.turns += self._turns(cue)
            for turn in cue.turns:
                first, *others = self._fragments(turn)
                if sentences and _continues(sentences[-1], turn):
                    sentences[-1].append(first)
                else:
                    sentences.append([first])
                sentences += ([fragment] for fragment in others)
        for fragments in sentences:
            place = f"line {fragments[0][0].cue.lines.start + 1}"
            self._sentences[Segment(_concatenated([p for _, p in fragments]), place)] = fragments
        return list(self._sentences)

    def merge(self, targets: Targets) -> bytes:
        if not targets.any_changed:
            return self.file.data
        changed = set()
        for segment, fragments in self._sentences.items():
            parts = [pieces for _, pieces in fragments]
            if targets[segment].is_changed:
                parts = [*_over_cues(targets[segment].pieces, [len(text_of(p)) for p in parts])]
                changed |= {turn.cue for turn, _ in fragments}
            for (turn, _), part in zip(fragments, parts, strict=True):
                turn.translation = _concatenated([turn.translation, part])
        for cue in self._all_cues:
            if cue not in changed and cue.repeats not in changed:
                continue
            last = self._lines[cue.lines[-1]]
            turns = [*cue.repeats.turns[-1:], *cue.turns] if cue.repeats else cue.turns
            text = self._text.newline.join(x for turn in turns for x in self._written(turn))
            self._lines[cue.lines.start : cue.lines.stop] = [""] * len(cue.lines)
            self._lines[cue.lines.start] = text + last[len(last.rstrip("\r\n")) :]
        return self._text.encode("".join(self._lines))

    def _cues(self) -> Iterator[_Cue]:
        lines = self._lines
        timings = {i: found for i, line in enumerate(lines) if (found := _TIMING.match(line))}
        if not timings and self._text.content.strip():
            raise self._invalid(0)
        for (index, found), following in zip(timings.items(), [*timings, None][1:], strict=True):
            # The text runs up to the next cue's number, since some files have blank lines in it.
            stop = len(lines) if following is None else following
            stop -= following is not None and lines[stop - 1].strip("\ufeff \t\r\n").isdigit()
            while stop > index + 1 and not lines[stop - 1].strip():
                stop -= 1
            for number in range(index + 1, stop):
                if re.match(r"\s*[\d:,.]+ *-+ ?>", lines[number]):
                    raise self._invalid(number)
            yield _Cue(*_seconds(found), range(index + 1, stop))

    def _find_repeats(self) -> bool:
        """Detect rolling captions, such as YouTube's automatic ones, and set each cue's `repeats`.

        In rolling captions, a cue starts with the previous cue's last line, which must be
        translated only once. Return whether the file has them.
        """
        shown = {
            cue: [self._markup.sub("", line).split() for line in self._lines_of(cue)]
            for cue in self._all_cues
        }
        repeating = [
            (previous, cue)
            for previous, cue in pairwise(self._all_cues)
            if shown[cue] and shown[cue][:1] == shown[previous][-1:]
        ]
        adds_lines = any(len(shown[cue]) > 1 for _, cue in repeating)
        if not adds_lines or 2 * len(repeating) <= len(self._all_cues):
            return False
        for previous, cue in repeating:
            is_only_repeat = previous.repeats and len(shown[previous]) == 1
            cue.repeats = previous.repeats if is_only_repeat else previous
        return True

    def _lines_of(self, cue: _Cue) -> list[str]:
        return [line for index in cue.lines if (line := self._lines[index].strip())]

    def _invalid(self, index: int) -> UserError:
        return UserError(
            f"{self.file.name}, line {index + 1}: not a valid cue. Each cue needs a timing line "
            "such as `00:00:01,000 --> 00:00:02,500`. WebVTT uses full stops instead of the "
            "commas."
        )

    def _turns(self, cue: _Cue) -> Iterator[_Turn]:
        """Split a cue into turns.

        A dash or a `<v>` voice tag starts a new turn. A sound description such as `[music]` is a
        turn of its own.
        """
        turns: list[tuple[list[Piece], list[list[Piece]]]] = []
        was_sound = False
        for line in self._lines_of(cue)[1 if cue.repeats else 0 :]:
            if self._is_rolling:  # per-word timestamps do not apply to a translation
                line = _WORD_TIMES.sub("", line)
            dash, pieces = _without_dash(list(self._pieces(line)))
            is_sound = bool(_SOUND.fullmatch(text_of(pieces).strip()))
            if not turns or dash or is_sound or was_sound or line.startswith(("<v ", "<v.")):
                turns.append((dash, []))
            turns[-1][1].append(pieces)
            was_sound = is_sound
        for dash, lines in turns:
            yield _Turn(cue, dash, Segment(_concatenated(lines)), [len(text_of(x)) for x in lines])

    def _pieces(self, line: str) -> Iterator[Piece]:
        for index, part in enumerate(self._markup.split(line)):
            if index % 2 == 0:
                yield self._unescape(part)
            elif tag := re.match(r"<(/?)([A-Za-z]+)(?!.*</rt>)", part):
                yield Code(Role.CLOSE if tag[1] else Role.OPEN, part, tag[2].lower())
            else:
                yield Code(Role.BREAK if part[0] == "\\" else Role.FENCE, part)

    def _fragments(self, turn: _Turn) -> list[_Fragment]:
        """Split a turn into sentences, but never inside a pair of tags."""
        body = turn.segment.body
        text = "".join(piece if isinstance(piece, str) else "\ufffc" for piece in body)
        offsets = [0, *accumulate(len(piece) if isinstance(piece, str) else 1 for piece in body)]
        changes = [0] * (len(text) + 2)
        for start, end in pairs_in(body).items():
            changes[offsets[start] + 1] += 1
            changes[offsets[end] + 1] -= 1
        depths, cuts, position = list(accumulate(changes)), [], 0
        for sentence in split_sentences(text, self.direction.source if self.direction else "en"):
            position = max(position, text.find(sentence, position))
            if position and not depths[position] and ends_sentence(text[:position][-20:]):
                cuts.append(position)
            position = min(len(text), position + len(sentence))
        return [(turn, stripped(part)) for part in cut(body, cuts)]

    def _written(self, turn: _Turn) -> Iterator[str]:
        """Wrap a turn's translation into as many lines as its source had.

        A cue of one line gets two if only its translation is longer than `_LINE_WIDTH`.
        """
        lengths = turn.lines
        is_one_line = len(turn.cue.turns) == len(lengths) == 1 and not self._is_rolling
        if is_one_line and lengths[0] <= _LINE_WIDTH < len(text_of(turn.translation)):
            lengths = [1, 1]
        lines = [line for line in spread(turn.translation, lengths) if line] or [[]]
        lines[0][:0] = *turn.dash, *turn.segment.before
        lines[-1] += turn.segment.after
        return (written(joined(line), self._escape) for line in lines)

    @staticmethod
    def _unescape(text: str) -> str:
        return text

    @staticmethod
    def _escape(text: str) -> str:
        """Replace what a player would parse as markup with look-alikes, as SRT has no escapes."""
        text = re.sub(r"<(?=[A-Za-z/]|\Z)", "‹", text).replace("-->", "→")
        return re.sub(r"(?<=\{)\\|\\(?=[Nnh])", "∖", text)


class WebVtt(SubRip):
    _markup = re.compile(r"(<rt\b[^<>]*>[^<>]*</rt>|<[A-Za-z/\d][^<>]*>)")

    def _cues(self) -> Iterator[_Cue]:
        """Yield the cues, skipping blocks without a timing line, such as notes and styles."""
        lines = self._lines
        if not self._text.content.lstrip().startswith("WEBVTT"):
            raise UserError(
                f"{self.file.name} does not start with WEBVTT. If it is an SRT file, rename it to "
                "end in .srt."
            )
        for _, block in groupby(range(len(lines)), lambda i: bool(LINE_END.fullmatch(lines[i]))):
            indices = list(block)
            timings = [index for index in indices if "-->" in lines[index]]
            for index, stop in zip(timings, [*timings[1:], indices[-1] + 1], strict=False):
                if found := _TIMING.match(lines[index]):
                    while not lines[stop - 1].strip():
                        stop -= 1
                    yield _Cue(*_seconds(found), range(index + 1, stop))
                elif not lines[indices[0]].startswith("NOTE"):
                    raise self._invalid(index)

    @staticmethod
    def _unescape(text: str) -> str:
        return html.unescape(text)

    @staticmethod
    def _escape(text: str) -> str:
        return html.escape(text, quote=False)


def _seconds(timing: re.Match[str]) -> tuple[float, float]:
    start, end = (
        3600 * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction or 0}")
        for hours, minutes, seconds, fraction in (timing.groups()[:4], timing.groups()[4:])
    )
    return start, end


def _without_dash(pieces: list[Piece]) -> tuple[list[Piece], list[Piece]]:
    """Split a line after the dash or the name that marks a new speaker, if it has one."""
    for index, piece in enumerate(pieces):
        if isinstance(piece, str) and piece:
            if found := _DASH.match(piece):
                return [*pieces[:index], found[0]], [piece[found.end() :], *pieces[index + 1 :]]
            break
    return [], pieces


def _concatenated(parts: list[list[Piece]]) -> list[Piece]:
    """Join the parts, with a space between them unless the script uses none."""
    pieces: list[Piece] = []
    last = ""
    for part in filter(None, parts):
        text = text_of(part)
        pieces += [space_between(last, text), *part] if pieces else part
        last = text
    return joined(pieces)


def _continues(sentence: list[_Fragment], turn: _Turn) -> bool:
    """Whether a turn continues the sentence that the previous cue left unfinished."""
    previous, pieces = sentence[-1]
    so_far, text = text_of(pieces), turn.segment.plain
    if turn.dash or turn.cue is previous.cue or turn.voice not in ([], previous.voice):
        return False
    if not (so_far and text) or ends_sentence(so_far) or any(map(_SOUND.fullmatch, (so_far, text))):
        return False
    is_lower_case = text.lstrip(".… ")[:1].islower()
    if so_far.endswith(("...", "…", "—", "--")) and not is_lower_case:
        return False
    longest = _MAX_PAUSE_BEFORE_LOWER_CASE if is_lower_case else _MAX_PAUSE
    length = sum(len(text_of(pieces)) for _, pieces in sentence)
    return turn.cue.start - previous.cue.end <= longest and length < _MAX_SENTENCE


def _over_cues(pieces: list[Piece], lengths: list[int]) -> Iterator[list[Piece]]:
    """Split a translated sentence across cues in proportion to `lengths`.

    Tags that are open at the end of a cue are closed there and reopened in the next. If there are
    too few words, the remaining cues repeat the last text.
    """
    ends = {pieces[start]: pieces[end] for start, end in pairs_in(pieces).items()}
    still_open: list[Piece] = []
    shown = ""
    for part in spread(pieces, lengths):
        reopened = still_open.copy()
        for piece in part:
            if piece in ends:
                still_open.append(piece)
            elif still_open and piece is ends[still_open[-1]]:
                still_open.pop()
        shown = text_of(part).strip() or shown
        words = part if text_of(part).strip() else [*part, shown]
        yield [*reopened, *words, *(ends[code] for code in reversed(still_open))]
