"""Reading TBX (TermBase eXchange) glossaries: 2008's with `<martif>`, and 2019's with `<tbx>`."""

import re
from collections.abc import Iterator

from lxml import etree

from nmt.corpus.formats.markup import XML_LANG, Element, plain_text, xml_error
from nmt.corpus.opening import Source
from nmt.errors import UserError, listing
from nmt.languages import fitting

_ROOT = re.compile(rb"<(martif|tbx)[\s>]")
_STATUS = ("administrativeStatus", "normativeAuthorization", "usageStatus")
_FORBIDDEN = ("deprecated", "superseded", "notrecommended", "obsolete", "forbidden")


def is_tbx(file: Source) -> bool:
    if file.implied_format != "xml":
        return file.suffix.startswith("tbx")  # also `.tbxm`, of TBX-Min
    with file.open() as stream:
        return bool(_ROOT.search(stream.read(4096).replace(b"\0", b"")))


def read(file: Source, source: str, target: str) -> Iterator[tuple[str, str]]:
    """Yield (source term, translation) pairs, preferred translations first and none forbidden."""
    concepts = [
        [(side.get(XML_LANG, ""), side) for side in concept.iter("{*}langSet", "{*}langSec")]
        for concept in _parse(file).iter("{*}termEntry", "{*}conceptEntry")
    ]
    labels = sorted({label for concept in concepts for label, _ in concept})
    ours, theirs = fitting(source, labels), fitting(target, labels)
    for language, found in ((source, ours), (target, theirs)):
        if not found:
            raise UserError(f"{file} has no terms in {language}. It has: {listing(labels)}.")
    if len(theirs) > 1:
        raise UserError(
            f"{file} has {listing(theirs)}, which all fit {target}. Export it with only one of "
            "these languages."
        )
    for concept in concepts:
        terms, translations = (
            [term for label, side in concept if label in wanted for term in side.iter("{*}term")]
            for wanted in (ours, theirs)
        )
        allowed = [term for term in translations if not _status(term).startswith(_FORBIDDEN)]
        allowed.sort(key=lambda term: not _status(term).startswith("preferred"))
        yield from ((plain_text(term), plain_text(other)) for term in terms for other in allowed)


def _parse(file: Source) -> Element:
    parser = etree.XMLParser(resolve_entities="internal", load_dtd=False, no_network=True)
    with file.open() as stream:
        try:
            return etree.parse(stream, parser).getroot()
        except etree.XMLSyntaxError as error:
            raise xml_error(str(file), error) from None


def _status(term: Element) -> str:
    """A term's normalised usage status, from a sibling note or, in TBX 2019, a sibling element."""
    notes = (note for note in term.getparent().iter("{*}*") if note is not term)
    found = (n for n in notes if n.get("type", etree.QName(n).localname) in _STATUS)
    return next((plain_text(note).replace(" ", "").lower() for note in found), "")
