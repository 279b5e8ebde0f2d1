"""Detecting from its first bytes that an input is a document rather than plain sentences."""

import re

_SIGNATURES = {
    "a Word document": rb"\APK\x03\x04.*(?:\[Content_Types\]\.xml|word/|_rels/|docProps/)",
    "WebVTT subtitles": rb"\AWEBVTT\b",
    "SRT subtitles": rb"^\d+:\d\d:\d\d[,.]\d+ *--> *\d+:\d\d:\d\d",
    "a PO catalogue": rb'^msgid[ \t]+"[^\n]*\n(?:(?:"|msgid_plural)[^\n]*\n)*msgstr',
    "XLIFF": rb"<xliff[\s>]",
    "an HTML page": rb"(?i:^[ \t]*<(?:!doctype html|html|head|body)[\s>])",
    # This pattern is strict, because corpus sentences may also contain inline markup or start with
    # `-` or `#`.
    "Markdown": rb"^```[\w -]*\r?$|\A---\r?\n[\w-]+:|^\|? ?:?-{3,}:? ?\||^#{1,6} [^\n]+\n\r?\n",
}
_START_BYTES = 1 << 14


def looks_like(start: bytes) -> str | None:
    """Describe the detected format, as in "a PO catalogue". Return None for plain sentences."""
    start = start[:_START_BYTES].removeprefix(b"\xef\xbb\xbf")
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        start = start.decode("utf-16", "ignore").encode()
    found = (
        name
        for name, sign in _SIGNATURES.items()
        if re.search(sign, start, re.MULTILINE | re.DOTALL)
    )
    return next(found, None)
