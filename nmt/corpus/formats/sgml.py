"""The SGML test sets of NIST, IWSLT and WMT until 2020, with separate source and reference files.

They are parsed with regular expressions, because their segments often have unescaped `&` and `<`.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator

from nmt.corpus.formats.units import MissingLanguageError, Request, Unit, UnstatedLanguageError
from nmt.corpus.lines import raw_lines
from nmt.corpus.opening import Source
from nmt.errors import UserError
from nmt.languages import language_of

_TAG = re.compile(r"<(/?)(seg|doc|srcset|refset|tstset)(?=[\s>])([^<>]*)>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
_ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")


def read(source: Source, request: Request) -> Iterator[Unit]:
    if request.source and request.target:
        raise UserError(
            f"{source} holds one language. Give the test set's source file as `source`, and its "
            "reference file as `target`."
        )
    # Read the whole file: test sets are small, and a segment's references are far apart.
    text = "\n".join(raw_lines(source, request.how.encoding))
    segments: dict[tuple[str, str], dict[str, str]] = {}
    for key, version, segment in _segments(source, text, request):
        segments.setdefault(key, {})[version] = _ENTITY.sub(lambda m: html.unescape(m[0]), segment)
    if text.strip() and not segments:
        raise UserError(f"{source} has no <seg> element, so it is not WMT's SGML.")
    versions = list(dict.fromkeys(version for texts in segments.values() for version in texts))
    for key, texts in segments.items():
        yield request.one_side(tuple(texts.get(version, "") for version in versions), key)


def _segments(
    source: Source, text: str, request: Request
) -> Iterator[tuple[tuple[str, str], str, str]]:
    """Yield each segment's key (document and number), its system or reference id, and its text."""
    state, tags = {"docid": "", "sysid": "", "refid": ""}, _TAG.finditer(text)
    seen: Counter[tuple[str, ...]] = Counter()
    if request.stated_only and not re.search("<(src|ref|tst)set", text, re.IGNORECASE):
        raise UnstatedLanguageError(source)
    for tag in tags:
        closing, name = tag[1], tag[2].lower()
        attributes = {key.lower(): "".join(value) for key, *value in _ATTRIBUTE.findall(tag[3])}
        if name != "seg":
            state |= {key: attributes[key] for key in state if key in attributes}
            if name.endswith("set") and not closing:
                _check_language(
                    source, attributes.get("srclang" if name == "srcset" else "trglang"), request
                )
            continue
        end = tag if tag[3].endswith("/") else next(tags, None)
        if closing or not end or (end is not tag and end[0].lower().replace(" ", "") != "</seg>"):
            line = text.count("\n", 0, tag.start()) + 1
            raise UserError(
                f"{source}, line {line}: <seg> and </seg> do not pair up. Add the missing tag."
            )
        document, number = state["docid"], attributes.get("id", "")
        version = f"{state['sysid']} {state['refid']}"
        seen[version, document, number] += 1  # numbers may start again in each paragraph
        key = document, f"{number} {seen[version, document, number]}"
        yield key, version, text[tag.end() : end.start()]


def _check_language(source: Source, stated: str | None, request: Request) -> None:
    wanted = str(request.source or request.target)
    if stated and request.fitting(wanted, [stated]):
        return
    known = stated and language_of(stated)
    if request.stated_only and not known:
        raise UnstatedLanguageError(source)
    if known and (request.stated_only or language_of(wanted)):
        raise MissingLanguageError(f"{source} has no text in {wanted}. It has: {stated}.")
