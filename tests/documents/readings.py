"""Documents as independent parsers read them: the structure, and each word with its formatting."""

import io
import re
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from html import unescape

import cmarkgfm
import html5lib
import polib
import pysubs2
import regex
from cmarkgfm.cmark import Options
from lxml import etree

from tests.documents.generated import W

_READABLE = ("alt", "title", "placeholder", "aria-label", "label", "abbr", "summary")


@dataclass
class Reading:
    structure: Counter = field(default_factory=Counter)
    """Each element with its attributes and its ancestors, and whatever else must stay."""
    words: list = field(default_factory=list)
    """In order, each with the elements around it."""

    def add_text(self, text, context):
        words = regex.findall(r"<g1>|\p{L}+", text or "")
        self.words += ((word, context) for word in words if word != "<g1>")


def read(name, data):
    """An XLIFF file or a catalogue is read as its users see it: a source stands in for a target."""
    return _READERS[name.rpartition(".")[2]](data)


def _html(data):
    reading = Reading()

    def visit(element, outer):
        if not isinstance(element.tag, str):
            reading.structure[outer, element.text] += 1
            return
        fixed = {k: v for k, v in element.items() if k not in _READABLE}
        if fixed.get("lang") in ("en", "de"):
            fixed["lang"] = "the page's"
        if element.tag == "meta":
            fixed.pop("content", None)
        path = (*outer, (element.tag, *sorted(fixed.items())))
        reading.structure[path] += 1
        for name in _READABLE:
            reading.add_text(element.get(name), (*path, name))
        if element.tag in ("script", "style"):
            reading.structure[path, element.text] += 1
            return
        reading.add_text(element.text, path)
        for child in element:
            visit(child, path)
            reading.add_text(child.tail, path)

    visit(html5lib.parse(data.decode(), namespaceHTMLElements=False), ())
    return reading


def rendered(markdown):
    """By GitHub's own parser."""
    return cmarkgfm.markdown_to_html_with_extensions(
        markdown, Options.CMARK_OPT_UNSAFE, ["table", "strikethrough"]
    )


def _markdown(data):
    return _html(re.sub("<(/?)s>", r"<\1del>", rendered(data.decode())).encode())


def _text(data):
    reading = Reading()
    for number, paragraph in enumerate(re.split(r"\n\s*\n", data.decode().strip())):
        reading.structure[number] += 1
        reading.add_text(paragraph, number)
    return reading


def _subtitles(data):
    reading, content = Reading(), data.decode().replace("\r\n", "\n")
    reading.structure.update(line for line in content.split("\n") if re.search("-->|^NOTE", line))
    for cue in pysubs2.SSAFile.from_string(content, keep_html_tags=True):
        reading.structure[cue.start, cue.end, bool(cue.text.strip())] += 1
        looks = set()
        for index, part in enumerate(re.split(r"(</?[a-z][^<>]*>)", cue.text)):
            if index % 2:
                looks ^= {part.strip("</>")}
                reading.structure[part] = 1
            else:
                reading.add_text(unescape(part.replace("\\N", " ")), tuple(sorted(looks)))
        reading.structure["left open", *sorted(looks)] += 1
    return reading


def _catalogue(data):
    reading = Reading()
    for number, entry in enumerate(polib.pofile(data.decode())):
        flags = tuple(flag for flag in entry.flags if flag != "fuzzy")
        comments = entry.comment, re.sub(r"\n?nmt: .*", "", entry.tcomment), *entry.occurrences
        reading.structure[number, entry.msgctxt, entry.msgid, comments, flags, entry.obsolete] += 1
        sources = filter(None, (entry.msgid, entry.msgid_plural))
        for form, source in enumerate(sources):
            text = entry.msgstr or entry.msgstr_plural.get(form) or source
            reading.structure[number, form, text.endswith("\n")] += 1
            reading.add_text(text, (number, form))
    return reading


def _name(element):
    return etree.QName(element).localname


def _xliff(data):
    reading, spans = Reading(), []

    def visit(element, path):
        reading.add_text(element.text, (*path, *spans))
        for child in element:
            inner = (*path, (_name(child), *sorted(child.items())))
            if _name(child) in ("ept", "ec"):
                inner = (*inner, "closes", spans.pop())
            reading.structure[inner, *spans] += 1
            if _name(child) in ("g", "pc", "mrk"):
                visit(child, inner)
            else:
                reading.structure[inner, child.text] += 1
            if _name(child) in ("bpt", "sc"):
                spans.append(child.get("id"))
            reading.add_text(child.tail, (*path, *spans))

    for number, unit in enumerate(etree.fromstring(data).iter("{*}trans-unit", "{*}segment")):
        source, target = unit.find("{*}source"), unit.find("{*}target")
        reading.structure[number, unit.get("id"), *source.itertext()] += 1
        if (segmented := unit.find("{*}seg-source")) is not None:
            source = segmented
        is_filled = target is not None and "".join(target.itertext()).strip()
        visit(target if is_filled else source, (number,))
    return reading


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _docx(data):
    reading = Reading()
    for name, content in members(data).items():
        if re.fullmatch(r"word/(document|header|footer|footnotes|endnotes|comments)\d*\.xml", name):
            _read_part(etree.fromstring(content), (name,), reading, [])
        else:
            reading.structure[name, content] += 1
    return reading


def _read_part(element, path, reading, texts):
    """`texts` gathers a paragraph's stretches of one look, since runs may be cut anywhere."""
    for child in element.iterchildren(etree.Element):
        name = _name(child)
        if name == "t":
            looks = element.xpath("w:rPr/w:b|w:rPr/w:i|w:rPr/w:u", namespaces={"w": W})
            context = (*path, *(_name(look) for look in looks))
            if not texts or texts[-1][1] != context:
                texts.append(["", context])
            texts[-1][0] += child.text or ""
        elif name == "r":
            _read_part(child, path, reading, texts)
        elif name not in ("rPr", "proofErr", "lastRenderedPageBreak"):
            fixed = [x for x in child.items() if name != "docPr" or x[0] not in ("descr", "title")]
            inner = (*path, (name, *sorted(fixed)))
            reading.structure[inner, (child.text or "").strip()] += 1
            texts += [["", None]] * (name in ("br", "tab"))
            _read_part(child, inner, reading, own := [] if name == "p" else texts)
            for text, context in own if name == "p" else ():
                reading.add_text(text, context)


_READERS = {
    "html": _html,
    "md": _markdown,
    "txt": _text,
    "srt": _subtitles,
    "vtt": _subtitles,
    "po": _catalogue,
    "xlf": _xliff,
    "docx": _docx,
}
