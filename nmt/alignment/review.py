"""Aligned pairs as files that a person can review, and that nmt reads back as a corpus."""

import csv
from collections.abc import Iterable
from pathlib import Path

from lxml import etree

import nmt
from nmt.alignment.pairs import AlignedPair
from nmt.corpus.formats.markup import XML_LANG
from nmt.direction import Direction


def write_tsv(path: Path, pairs: Iterable[AlignedPair], languages: Direction) -> None:
    """Write a table with every cell quoted, so that spreadsheets and nmt read it alike."""
    is_one_language = languages.source == languages.target
    sides = ("source", "target") if is_one_language else (languages.source, languages.target)
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n", quoting=csv.QUOTE_ALL)
        table.writerow([*sides, "score", "document"])
        table.writerows(map(_as_text, pair.row()) for pair in pairs)


def _as_text(cell: str) -> str:
    """Put a space before a cell that a spreadsheet would run as a formula. nmt strips it again."""
    return f" {cell}" if cell.startswith(("=", "+", "-", "@")) else cell


def write_tmx(path: Path, pairs: Iterable[AlignedPair], languages: Direction) -> None:
    """Write TMX 1.4, with each unit's score and document as properties."""
    codes = [code.replace("_", "-") for code in (languages.source, languages.target)]
    header = {
        "creationtool": "nmt",
        "creationtoolversion": nmt.__version__,
        "segtype": "sentence",
        "o-tmf": "nmt",
        "adminlang": "en",
        "srclang": codes[0],
        "datatype": "plaintext",
    }
    root = etree.Element("tmx", version="1.4")
    etree.SubElement(root, "header", header)
    body = etree.SubElement(root, "body")
    for pair in pairs:
        unit = etree.SubElement(body, "tu")
        etree.SubElement(unit, "prop", type="x-score").text = str(pair.score)
        etree.SubElement(unit, "prop", type="x-document").text = pair.document
        for code, text in zip(codes, pair[:2], strict=True):
            etree.SubElement(etree.SubElement(unit, "tuv", {XML_LANG: code}), "seg").text = text
    path.write_bytes(
        etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)
    )
