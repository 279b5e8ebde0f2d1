"""Markdown and MDX. The text inside blocks is translated, and the block syntax is left unchanged.

A paragraph that was wrapped over several lines is written back on one line.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from markdown_it.token import Token

from nmt.documents.document import Document
from nmt.documents.files import LINE_END, suffix_of
from nmt.documents.formats.front_matter import front_matter
from nmt.documents.formats.html import code_for, template_of
from nmt.documents.formats.html_syntax import Markup, OpenElements
from nmt.documents.formats.markdown_inline import Inline, with_title
from nmt.documents.formats.markdown_syntax import indents_components, parser
from nmt.documents.segments import Segment, Targets
from nmt.documents.templates import Template, fill, segments_in
from nmt.errors import UserError

_CONTAINER_TITLE = re.compile(r":{3,} ?[a-z-]+(?:\[(.+)\]| +([^{]+?))\s*")

_Edit = tuple[int, int, Template, Callable[[str], str]]
"""A replacement in the source: its start and end offsets, its template, and a function that adapts
the filled template to its block, for example by escaping `|` in a table cell."""


class Markdown(Document):
    def _extract(self) -> list[Segment]:
        self._text = self.file.decode()
        self._source = LINE_END.sub("\n", self._text.content)
        self._front, length = front_matter(self._source)
        self._source, self._first_line = (
            self._source[length:],
            self._source.count("\n", 0, length) + 1,
        )
        self._lines = self._source.split("\n")
        self._offsets = [0, *(found.end() for found in re.finditer("\n", self._source))]
        blocks = self._parse(is_mdx=suffix_of(self.file.name) == ".mdx")
        if indents_components(blocks):
            blocks = self._parse(is_mdx=True)
        self._edits = sorted(
            [*self._blocks(blocks), *self._definitions()], key=lambda edit: edit[0]
        )
        return list(
            segments_in([*self._front, *(part for edit in self._edits for part in edit[2])])
        )

    def merge(self, targets: Targets) -> bytes:
        if not targets.any_changed:
            return self.file.data
        parts, position = [fill(self._front, targets)], 0
        for start, end, template, fitted in self._edits:
            if any(targets[segment].is_changed for segment in segments_in(template)):
                parts += self._source[position:start], fitted(fill(template, targets))
                position = end
        text = "".join(parts) + self._source[position:]
        return self._text.encode(text.replace("\n", self._text.newline))

    def _parse(self, is_mdx: bool) -> list[Token]:
        self._parser, self._environment = parser(is_mdx), dict[str, Any]()
        blocks: list[Token] = []
        self._parser.block.parse(self._source, self._parser, self._environment, blocks)
        return blocks

    def _blocks(self, blocks: list[Token]) -> Iterator[_Edit]:
        elements, column = OpenElements(), 0
        for previous, token in zip([*blocks[-1:], *blocks], blocks, strict=False):
            if token.level >= self._parser.options["maxNesting"] - 1:
                raise UserError(
                    f"{self.file.name} nests lists or quotations too deeply. Flatten them."
                )
            if token.type == "tr_open":
                column = 0
            if not (token.map and token.content.strip()):
                continue
            line, content = token.map[0], token.content.rstrip("\n")
            if token.type == "html_block":
                yield self._edit(
                    line, content, template_of(content, elements, self._first_line + line)
                )
            elif token.type == "directive":
                yield from self._directive(line, content, elements)
            elif token.type != "inline" or not elements.translates:
                continue
            elif previous.type in ("th_open", "td_open"):
                source = content.replace("|", "\\|")
                column = self._lines[line].index(source, column) + len(source)
                end = self._offsets[line] + column
                yield end - len(source), end, self._inline(line, content), _in_cell
            elif previous.type not in ("admonition_title_open", "tab_open"):
                yield self._edit(line, content, self._inline(line, content))
            elif f'"{content}"' in self._lines[line]:
                yield *self._edit(line, content, self._inline(line, content))[:3], _without_quotes

    def _inline(self, line: int, content: str) -> Template:
        return Inline(self._parser, self._environment, self._place(line)).template(content)

    def _place(self, line: int) -> str:
        return f"line {self._first_line + line}"

    def _edit(self, line: int, content: str, template: Template) -> _Edit:
        """Locate a block's content in the source, where each line may follow an indent or a `>`."""
        texts = content.split("\n")
        last = line + len(texts) - 1
        start = self._offsets[line] + self._lines[line].rindex(texts[0].strip(" \t"))
        ending = texts[-1].strip(" \t")
        column = self._lines[last].rindex(ending)
        prefix = self._lines[last][:column].removesuffix(texts[-1][: texts[-1].index(ending)])
        end = self._offsets[last] + column + len(ending)
        return start, end, template, lambda text: text.strip(" \t").replace("\n", f"\n{prefix}")

    def _directive(self, line: int, content: str, elements: OpenElements) -> Iterator[_Edit]:
        start = self._offsets[line] + self._lines[line].rindex(content.partition("\n")[0])
        if tag := re.match(r"<(/?)([\w.-]+)", content):
            markup = Markup(content := content.rstrip(), tag[2].lower(), bool(tag[1]))
            yield (
                start,
                start + len(content),
                code_for(markup, elements, self._place(line)).markup,
                str,
            )
        elif (found := _CONTAINER_TITLE.fullmatch(content)) and elements.translates:
            group = 1 if found[1] else 2
            yield (
                start + found.start(group),
                start + found.end(group),
                self._inline(line, found[group]),
                str,
            )

    def _definitions(self) -> Iterator[_Edit]:
        """Yield edits for the titles of link definitions, as in `[name]: target "Title"`."""
        for definition in self._environment.get("references", {}).values():
            if definition["title"]:
                line = definition["map"][1] - 1
                start, text = self._offsets[line], self._lines[line].rstrip()
                yield start, start + len(text), with_title(text, self._place(line)), str


def _in_cell(text: str) -> str:
    return re.sub(r"(?<!\\)\|", r"\\|", text)


def _without_quotes(text: str) -> str:
    return text.replace('"', "&quot;")
