"""The Markdown parser: CommonMark, with the extensions of GitHub and of documentation sites."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

import regex
from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

InlineRule = Callable[[StateInline, bool], bool]

_BRACES = r"(?P<braces>\{(?:[^{}]++|(?&braces))*+\})"
_COMPONENT = (
    r"</?(?:[A-Z][\w.]*+|[a-z][\w-]*+(?=[^<>{]{0,200}=\{))"
    rf"""(?:\s++[\w:-]++(?:=(?:"[^"]*+"|'[^']*+'))?+|=?\s*+{_BRACES})*+\s*+/?>"""
)
_STATEMENT = r"\{%(?:[^%]|%(?!\}))*+%\}"
# How many characters are searched for the end of a construct. The limit keeps parsing time linear.
_MAX_CONSTRUCT = 4000

# Inline constructs that are not translated: JSX components, template code, footnote markers, wiki
# links, formulas, keyboard keys, subscripts and emoji. A group's name becomes the token's type.
_INLINE = regex.compile(
    rf"""(?P<component>{_COMPONENT})
    |(?P<statement>{_STATEMENT})
    |(?P<expression>\$?{_BRACES.replace("braces", "nested")}
        |\[\^[^\s\[\]]++\]
        |\[\[[^\[\]\n]++\]\](?![(\[])
        |\$\$[^$]++\$\$
        |(?<![\w$])\$[^\s$](?:[^$\n]*[^\s$])?\$(?!\d)
        |\\\((?=[^()]{{0,200}}[\\^_=][^)]|(?:\W*+\w{{1,2}}\b){{1,20}}?\W*?\\\)).+?\\\)
        |\+\+[\w-]++(?:\+[\w-]++)*+\+\+
        |(?<=\w)~\w++~(?!~)
        |(?<![\w:]):(?:[a-z][a-z\d_+-]*+|[+-]1):(?!\w))""",
    regex.VERBOSE,
)
# Blocks that are not translated: components, template code, formulas, abbreviations and directives.
_BLOCK = regex.compile(
    rf"""(?:{_COMPONENT}
        |\{{(?:%-?|\{{<)\s*+(?P<code>highlight|code|codeblock|comment|katex|math|mermaid)\s
            (?s:.*?)\{{(?:%-?\s*+end|\{{<\s*+/)(?P=code)\s*+(?:-?%|>\}})\}}
        |{_STATEMENT}
        |\{{\{{[<%][^\n]*[>%]\}}\}}
        |\$\$[^$]++\$\$
        |\\\[[ \t]*+\n(?s:.*?)\\\]
        |\\begin\{{(?P<environment>[\w*]++)\}}(?s:.*?)\\end\{{(?P=environment)\}}
        |\*\[[^\]\n]++\]:[^\n]*+
        |:::[ ][\w.]++(?=\n[ \t]++(?:options|handler):)(?:\n[ \t][^\n]*+)++
        |:{{3,}}[^\n]*+
        |\[(?:TOC|\[_?(?:TOC|toc)_?\])\]
        |\[\[autodoc\]\](?:[^\n]|\n(?=[^\n]))*+
        |--8<--[^\n]*+
    )[ \t]*+(?=\n|\Z)
    |(?:import\s(?:[\w\s{{}},*]+?\sfrom\s+)?["']|export\s(?:const|default|function|let|\{{))
        (?:[^\n]|\n(?=[^\n]))*+""",
    regex.VERBOSE,
)
_TAB = regex.compile(r'===[!+]*+ ++"(.*)"[ \t]*+')
_TAB_INDENT = 4


@cache
def parser(is_mdx: bool) -> MarkdownIt:
    """Build the parser. Links, images and code spans keep their source text in `meta["source"]`."""
    made = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    made.use(admon_plugin).use(deflist_plugin).use(footnote_plugin, inline=False, move_to_end=False)
    made.disable(["text_join", "footnote_ref", *["code"] * is_mdx])  # MDX has no indented code
    made.validateLink = lambda url: True  # type: ignore[method-assign]
    made.inline.ruler.before("escape", "extensions", _inline_extension)
    made.block.ruler.before("html_block", "extensions", _block_extension, {"alt": ["paragraph"]})
    made.block.ruler.before("html_block", "tab", _tab)
    for name, rule in (
        ("link", rules_inline.link),
        ("image", rules_inline.image),
        ("autolink", rules_inline.autolink),
        ("backticks", rules_inline.backtick),
    ):
        made.inline.ruler.at(name, _recording_source(rule))
    return made


def indents_components(blocks: list[Token]) -> bool:
    """Whether a JSX component has indented content, which means that the file is MDX.

    Plain Markdown would parse that content as a code block. The suffix is not enough to decide,
    because Docusaurus also reads `.md` files as MDX.
    """
    return any(
        first.type == "directive"
        and regex.fullmatch(r"(?s)<[A-Z].*[^/]>\s*", first.content)
        and second.type == "code_block"
        for first, second in pairwise(blocks)
    )


def _recording_source(rule: InlineRule) -> InlineRule:
    """Wrap an inline rule so that its last token records the source text that it matched."""

    def recording(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        if len(state.tokens) > count:
            meta = state.tokens[-1].meta
            meta["source"] = state.src[start : state.pos]
            if state.src[start] in "![":
                bracket = start + (state.src[start] == "!")
                end = state.md.helpers.parseLinkLabel(state, bracket, False)
                meta["label"], meta["rest"] = (
                    state.src[bracket + 1 : end],
                    state.src[end + 1 : state.pos],
                )
        return True

    return recording


def _inline_extension(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "<{[$:\\+~":
        return False
    found = _INLINE.match(state.src, state.pos, min(state.posMax, state.pos + _MAX_CONSTRUCT))
    # While scanning a link's text, markdown-it takes any match starting with `[` for a nested link.
    if not found or (silent and found[0][0] == "["):
        return False
    if not silent:
        kind = next(name for name in ("component", "statement", "expression") if found[name])
        state.push(kind, "", 0).content = found[0]
    state.pos = found.end()
    return True


def _block_extension(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """Block rule for a component, an import, a formula, or a directive such as `:::note`."""
    start = state.bMarks[line] + state.tShift[line]
    if state.is_code_block(line):
        return False
    found = _BLOCK.match(
        state.src, start, min(state.eMarks[end_line - 1], start + 4 * _MAX_CONSTRUCT)
    )
    if not found or (silent and found[0].startswith(("import", "export"))):
        return False
    if not silent:
        state.line = line + found[0].count("\n") + 1
        token = state.push("directive", "", 0)
        token.content, token.map = found[0], [line, state.line]
    return True


def _tab(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """Block rule for an MkDocs content tab: a line `=== "Title"`, followed by indented blocks."""
    found = _TAB.fullmatch(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line])
    if not found or state.is_code_block(line):
        return False
    outer, inner, end = (state.blkIndent, state.lineMax), state.sCount[line] + _TAB_INDENT, line + 1
    while end < end_line and (state.isEmpty(end) or state.sCount[end] >= inner):
        end += 1
    state.push("tab_open", "", 1)
    title = state.push("inline", "", 0)
    title.content, title.map = found[1], [line, line + 1]
    state.blkIndent, state.lineMax = inner, end
    state.md.block.tokenize(state, line + 1, end)
    (state.blkIndent, state.lineMax), state.line = outer, end
    state.push("tab_close", "", -1)
    return True
