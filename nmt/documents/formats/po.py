"""gettext PO and POT files. Untranslated entries are filled in, and other entries are unchanged.

The corpus reader uses polib, but this module does not: polib would rewrap every string on saving.
"""

import codecs
import gettext
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from babel.messages.plurals import PLURALS

from nmt.documents.document import Document
from nmt.documents.segments import Segment, Targets
from nmt.documents.templates import written
from nmt.errors import UserError
from nmt.languages import base_language, language_of, language_of_locale

_CHARSET = re.compile(rb'^"Content-Type:[^\n"]*charset=(?!CHARSET)([\w.:-]+)', re.MULTILINE)
_STRING = r'"((?:[^"\\]|\\.)*+)"'
_FIELD = re.compile(rf"(msgctxt|msgid|msgid_plural|msgstr(?:\[\d+\])?)?((?:\s*{_STRING})*+)")
_ESCAPE = re.compile(r"\\([0-7]{1,3}|x[0-9a-fA-F]{1,2}|.)")
_ESCAPED = dict(zip('ntrabfv\\"', '\n\t\r\a\b\f\v\\"', strict=True))
_ESCAPING = str.maketrans({character: f"\\{letter}" for letter, character in _ESCAPED.items()})
_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=\s*([^;]+)")
_ENGLISH_PLURALS = 2, "(n != 1)"


@dataclass
class _Entry:
    number: int
    """The number of its first line in the file."""
    lines: list[str] = field(default_factory=list)
    """The entry's lines, from the blank lines before it to the end of its translation."""
    strings: dict[str, str] = field(default_factory=dict)
    """Each keyword's string, still escaped."""
    starts: dict[str, int] = field(default_factory=dict)
    """Each keyword's index in `lines`."""

    @property
    def translations(self) -> list[str]:
        return [keyword for keyword in self.strings if keyword.startswith("msgstr")]

    @property
    def comments(self) -> range:
        """The indices in `lines` of the entry's comments, excluding an obsolete (`#~`) entry."""
        first = min(self.starts.values())
        obsolete = (i for i in reversed(range(first)) if self.lines[i].startswith("#~"))
        return range(next(obsolete, -1) + 1, first)

    @property
    def is_fuzzy(self) -> bool:
        flags = "".join(self.lines[i] for i in self.comments if self.lines[i].startswith("#,"))
        return "fuzzy" in re.split(r"[\s,]+", flags)


class Catalogue(Document):
    def _extract(self) -> list[Segment]:
        charset = _CHARSET.search(self.file.data)
        self._text = self.file.decode(charset[1].decode() if charset else None)
        self._entries = list(self._parse())
        headers = (
            e for e in self._entries if e.strings.get("msgid") == "" and "msgctxt" not in e.strings
        )
        self._header = next(headers, None)
        self._empty = {
            index: [
                Segment(
                    [self._string(entry, keyword)], f"line {entry.number + entry.starts[keyword]}"
                )
                for keyword in ("msgid", "msgid_plural")
                if keyword in entry.strings
            ]
            for index, entry in enumerate(self._entries)
            if entry.strings.get("msgid") and not any(map(entry.strings.get, entry.translations))
        }
        self._fields = self._header_fields()
        return [segment for segments in self._empty.values() for segment in segments]

    def merge(self, targets: Targets) -> bytes:
        if not self._empty:
            return self.file.data
        count, form_of = self._plural_forms()
        is_shared = form_of(1) in map(form_of, range(2, 200))
        for index, segments in self._empty.items():
            entry, texts = self._entries[index], [written(targets[s].pieces) for s in segments]
            filled = {"msgstr": texts[0]}
            if len(texts) > 1:
                filled = {f"msgstr[{form}]": texts[1] for form in range(count)}
                # Russian also uses the singular form for 21, where "One file" would be wrong. Such
                # a form gets the singular's translation only if that has the plural's placeholders.
                one, many = (re.findall(r"[%{$]", segment.text) for segment in segments)
                if count > 1 and (one == many or not is_shared):
                    filled[f"msgstr[{form_of(1)}]"] = texts[0]
            self._set_translations(entry, filled)
            self._mark(entry, [*dict.fromkeys(f for s in segments for f in targets[s].flags)])
        self._complete_header()
        content = "".join(line for entry in self._entries for line in entry.lines)
        return content.encode()  # always UTF-8, with no byte order mark: gettext rejects one

    def finished(self) -> list[tuple[str, str]]:
        found = []
        for entry in self._entries:
            texts, forms = entry.strings, [entry.strings[name] for name in entry.translations]
            if texts.get("msgid") and any(forms) and not entry.is_fuzzy:
                found.append((f"{texts.get('msgctxt')} {texts['msgid']}", "\n".join(forms)))
        return found

    def _parse(self) -> Iterator[_Entry]:
        entry, keyword, parts = _Entry(1), "", dict[str, list[str]]()
        blank: list[str] = []
        for number, line in enumerate([*self._text.lines(), "#"], 1):
            if not (stripped := line.strip()):
                blank.append(line)
                continue
            found = None if stripped[0] == "#" else _FIELD.fullmatch(stripped)
            if keyword.startswith("msgstr") and (not found or found[1] in ("msgctxt", "msgid")):
                entry.strings = {name: "".join(strings) for name, strings in parts.items()}
                yield entry
                entry, keyword, parts = _Entry(number - len(blank)), "", {}
            entry.lines += *blank, line
            blank = []
            if found and found[1]:
                keyword = found[1]
                if keyword in parts or (keyword.startswith("msgstr") and "msgid" not in parts):
                    raise self._invalid(number)
                entry.starts[keyword] = len(entry.lines) - 1
            if found and keyword:
                parts.setdefault(keyword, []).extend(re.findall(_STRING, found[2]))
            elif stripped[0] != "#":
                raise self._invalid(number)
        if keyword:
            raise self._invalid(entry.number + entry.starts[keyword])
        entry.lines.pop()  # the comment that was added to end the last entry
        yield entry

    def _invalid(self, line: int) -> UserError:
        return UserError(
            f"{self.file.name}, line {line}: not valid PO. Run `msgfmt --check` on the file for "
            "details."
        )

    def _string(self, entry: _Entry, keyword: str) -> str:
        """Unescape a keyword's string. Octal and hex escapes are bytes in the file's encoding."""

        def unescaped(found: re.Match[str]) -> str:
            if found[1] in _ESCAPED:
                return _ESCAPED[found[1]]
            byte = int(found[1][1:], 16) if found[1][0] == "x" else int(found[1], 8)
            return bytes([byte]).decode("ascii", "surrogateescape")

        try:
            text = _ESCAPE.sub(unescaped, entry.strings[keyword])
            encoding = "utf-8" if self._text.is_unicode else self._text.encoding
            return codecs.decode(text.encode(encoding, "surrogateescape"), encoding)
        except ValueError:
            raise self._invalid(entry.number + entry.starts[keyword]) from None

    def _header_fields(self) -> dict[str, str]:
        """The header's fields, with any missing language, plural rule and charset filled in."""
        has_header = self._header and "msgstr" in self._header.strings
        lines = (
            self._string(self._header, "msgstr").split("\n") if self._header and has_header else []
        )
        fields = {name: value.strip() for name, _, value in (x.partition(":") for x in lines if x)}
        if not self.direction:
            return fields
        stated = language_of_locale(fields.get("Language", ""))
        is_template = len(self._empty) == sum(bool(e.strings.get("msgid")) for e in self._entries)
        if is_template and base_language(stated) == base_language(self.direction.source):
            stated, fields["Plural-Forms"] = "", ""
        self._check_language("source", fields.get("X-Source-Language"))
        self._check_language("target", stated)
        if not language_of(stated):
            stated = fields["Language"] = self.direction.target.replace("-", "_")
        needs_rule = "Plural-Forms" in fields or any(len(s) > 1 for s in self._empty.values())
        if needs_rule and not _PLURAL_FORMS.search(fields.get("Plural-Forms", "")):
            known = PLURALS.get(stated) or PLURALS.get(base_language(stated))
            count, rule = known or _ENGLISH_PLURALS
            fields["Plural-Forms"] = f"nplurals={count}; plural={rule};"
        if "charset=utf-8" not in fields.get("Content-Type", "").lower():
            fields["Content-Type"] = "text/plain; charset=UTF-8"
        return fields

    def _plural_forms(self) -> tuple[int, Callable[[int], int]]:
        """Return the number of plural forms, and a function from a count to its form's index."""
        found = _PLURAL_FORMS.search(self._fields.get("Plural-Forms", ""))
        count, rule = (int(found[1]), found[2]) if found else _ENGLISH_PLURALS
        try:
            form_of = gettext.c2py(rule)
            if all(0 <= form_of(n) < count for n in range(200)):
                return count, form_of
        except (ValueError, ArithmeticError, SyntaxError):
            pass
        raise UserError(f"{self.file.name}: the header's Plural-Forms is not valid. Correct it.")

    def _set_translations(self, entry: _Entry, texts: dict[str, str]) -> None:
        del entry.lines[entry.starts[entry.translations[0]] :]
        for keyword, text in texts.items():
            strings = [f'"{line.translate(_ESCAPING)}"' for line in re.findall(r".*\n|.+", text)]
            first, *others = (
                strings if len(strings) == 1 and entry is not self._header else ['""', *strings]
            )
            entry.lines += (line + self._text.newline for line in (f"{keyword} {first}", *others))

    def _mark(self, entry: _Entry, flags: list[str]) -> None:
        """Mark an entry as `fuzzy`, and add the review flags to it as a translator comment."""
        lines, end, comments = entry.lines, self._text.newline, entry.comments

        def find(*prefixes: str) -> int:
            return next((i for i in comments if lines[i].startswith(prefixes)), comments.stop)

        if (index := find("#,")) == comments.stop:
            lines.insert(find("#|"), f"#, fuzzy{end}")
        elif not entry.is_fuzzy:
            lines[index] = f"#, fuzzy,{lines[index][2:]}"
        if flags:
            lines.insert(
                find("#.", "#:", "#,"), f"# nmt: {' '.join(', '.join(flags).split())}{end}"
            )

    def _complete_header(self) -> None:
        if self._header is None:
            end = self._text.newline
            self._header = _Entry(0, [f'msgid ""{end}'], {"msgstr": ""}, {"msgstr": 1})
            self._entries[:0] = self._header, _Entry(0, [end])
        text = "".join(f"{name}: {value}\n" for name, value in self._fields.items())
        if text.split() != self._string(self._header, self._header.translations[0]).split():
            self._set_translations(self._header, {"msgstr": text})
