"""Drawing a sample translation's attention matrix as SVG, so that the viewer's fonts are used."""

import re
import unicodedata
from html import escape

from nmt.tracking.journal import Record

_CELL, _CHARACTER, _LINE = 18, 7, 18  # pixels
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def attention_picture(sample: Record) -> str:
    """Return the SVG, with source tokens along the top and output tokens down the side."""
    source, output, weights = sample["source"], sample["output"], sample["attention"] or []
    captions = [f"{name}: {sample[f'{name}_text']}" for name in ("source", "reference", "output")]
    left = max(map(_width, output)) + 12
    top = (len(captions) + 1) * _LINE + max(map(_width, source)) * 7 // 8
    parts = [_text(line, 4, (i + 1) * _LINE) for i, line in enumerate(captions)]
    for column, token in enumerate(source if weights else ()):
        x = left + column * _CELL + 12
        parts.append(_text(token, x, top - 4, f' transform="rotate(-60 {x} {top - 4})"'))
    for row, token in enumerate(output if weights else ()):
        parts.append(_text(token, left - 6, top + row * _CELL + 13, ' text-anchor="end"'))
    parts.append(_cells(weights, left, top))
    width = max(left + len(source) * _CELL + 60, max(map(_width, captions)) + 8)
    height = (top + len(weights) * _CELL if weights else len(captions) * _LINE) + 8
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#111">'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
    )


def _cells(weights: list[list[float]], left: int, top: int) -> str:
    """Draw the matrix with a short, thick stroke per cell, and one path per shade.

    This takes far fewer bytes than a rectangle per cell, which matters in a report of many systems.
    """
    shades: dict[str, list[str]] = {}
    for row, cells in enumerate(weights):
        for column, weight in enumerate(cells):
            shades.setdefault(f"{0.04 + 0.96 * weight:.2f}", []).append(f"M{column} {row}h.94")
    paths = (f'<path opacity="{shade}" d="{"".join(cells)}"/>' for shade, cells in shades.items())
    place = f"translate({left} {top + _CELL // 2}) scale({_CELL})"
    return f'<g transform="{place}" stroke="#1d4ed8" stroke-width=".94">{"".join(paths)}</g>'


def _text(text: str, x: int, y: int, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}"{attributes}>{escape(_NOT_XML.sub("�", text))}</text>'


def _width(text: str) -> int:
    return sum(_CHARACTER * (1 + (unicodedata.east_asian_width(c) in "WF")) for c in text)
