"""Random documents of each format. Latin letters are to be translated, and Greek ones are not."""

import io
import zipfile
from html import escape
from itertools import count

WORDS = ["the", "dog", "sees", "a", "red", "house", "and", "runs", "home", "Anna", "two", "cats"]
SIGNS = ["&", "<", ">", '"', "'", "]", "*", "_", "42", "<g1>"]
W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
R = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def words(chance, signs=SIGNS):
    found = chance.choices(WORDS, k=chance.randint(1, 4))
    if signs and chance.random() < 0.2:
        found[1:1] = chance.choice(signs), chance.choice(WORDS)
    return " ".join(found)


def kept(chance):
    return "".join(chance.choices("αβγδ", k=4))


def several(chance, make, separator="", most=3):
    return separator.join(make() for _ in range(chance.randint(1, most)))


def inline(chance, text, pairs, singles):
    """Running text. Each of `pairs` wraps a text, and none lies inside another of its kind."""

    def part():
        if (roll := chance.random()) < 0.3 and pairs:
            pair = chance.choice(pairs)
            return pair(inline(chance, text, [p for p in pairs if p is not pair], singles))
        return chance.choice(singles)() if roll < 0.45 else text()

    parts = [text(), *(part() for _ in range(chance.randrange(3)))]
    if chance.random() < 0.3:
        parts.reverse()
    return " ".join(parts)


def html(chance):
    def text():
        return escape(words(chance)).replace(" ", chance.choice([" ", " ", "\n  "]))

    pairs = [
        "<b>{}</b>".format,
        "<EM class=x>{}</EM>".format,
        lambda inner: f"<a href='/{kept(chance)}?a=1&amp;b' title='{text()}'>{inner}</a>",
    ]
    singles = [
        lambda: f"<code>{kept(chance)}</code>",
        lambda: f'<span translate="no">{kept(chance)} <i>{kept(chance)}</i></span>',
        lambda: f'<img src="{kept(chance)}.png" alt="{text()}">',
        lambda: f"<!-- {kept(chance)} -->",
        lambda: f"<script>if (a < b) {kept(chance)}('</p>')</script>",
        lambda: "<br>",
    ]

    def running():
        return inline(chance, text, pairs, singles) + chance.choice(["", "."])

    def block(depth=0):
        kinds = [
            lambda: f"<p>{running()}</p>",
            lambda: f"<h2 title={chance.choice(WORDS)}>{running()}</h2>",
            lambda: f"<ul>{several(chance, lambda: f'<li>{running()}')}</ul>",
            lambda: f"<table><tr>{several(chance, lambda: f'<td>{running()}')}</table>",
            lambda: f"<pre>{kept(chance)}\n  {kept(chance)}</pre>",
            lambda: f'<div translate="no"><p title="{kept(chance)}">{kept(chance)}</div>',
            lambda: f"<div>{running()}{block(depth + 1)}{running()}</div>",
        ]
        return chance.choice(kinds[: None if depth < 2 else -1])()

    head = f'<meta charset="utf-8"><title>{text()}</title><style>.{kept(chance)} {{}}</style>'
    return f"<!doctype html><html><head>{head}</head><body>{several(chance, block, chr(10))}"


def markdown(chance):
    def text():
        return words(chance, ["&amp;", "\\<", "\\*", "\\]", '"', "42", "\\<g1>", "&"])

    pairs = [
        "**{}**".format,
        "_{}_".format,
        "~~{}~~".format,
        lambda inner: chance.choice(
            [f'[{inner}](/{kept(chance)} "{words(chance, ())}")', f"[{inner}][αβ]"]
        ),
    ]
    singles = [
        lambda: f"`{kept(chance)}`",
        lambda: f"![{words(chance, ())}]({kept(chance)}.png)",
        lambda: f'<span translate="no">{kept(chance)}</span>',
    ]

    def running():
        return inline(chance, text, pairs, singles)

    def paragraph():
        return several(chance, running, chance.choice(["\n", "  \n", "\\\n"]), 2)

    def nested(mark, indent, depth):
        return mark + several(chance, lambda: block(depth + 1), "\n\n", 2).replace(
            "\n", f"\n{indent}"
        )

    def block(depth=0):
        kinds = [
            paragraph,
            paragraph,
            lambda: f"## {running()}",
            lambda: f"{running()}\n===",
            lambda: f"```αβ\n{kept(chance)} *{kept(chance)}*\n```",
            lambda: f"| {running()} | {running()} |\n|---|--:|\n| {running()} | 1 |",
            lambda: f'<div align="center">\n<b>{words(chance, ())}</b>\n</div>',
            lambda: nested("> ", "> ", depth),
            lambda: several(chance, lambda: nested("- ", "  ", depth), "\n", 2),
            lambda: nested("1. ", "   ", depth),
        ]
        return chance.choice(kinds[: None if depth < 2 else -3])()

    blocks = several(chance, block, "\n\n")
    return f'{blocks}\n\n[αβ]: /{kept(chance)} "{words(chance, ())}"\n'


def plain_text(chance):
    def paragraph():
        bullet = chance.choice(["", "", "  ", "- "])
        return several(chance, lambda: bullet + words(chance) + chance.choice(["", "."]), "\n")

    return several(chance, paragraph, "\n\n") + chance.choice(["", "\n"])


def subtitles(chance, is_vtt):
    def text():
        return escape(words(chance), False) if is_vtt else words(chance, ["&", "42", '"'])

    def line():
        pairs = ["<i>{}</i>".format, "<b>{}</b>".format]
        dash = chance.choice(["", "", "", "- "])
        return dash + inline(chance, text, pairs, [text]) + chance.choice(["", "", ",", "."])

    cues = ["WEBVTT", f"NOTE {kept(chance)}"] * is_vtt
    for number in range(1, chance.randint(2, 6)):
        times = f"00:00:{2 * number:02},000 --> 00:00:{2 * number + 1:02},500"
        if is_vtt:
            times = times.replace(",", ".") + chance.choice(["", " align:start line:10%"])
        cues.append(f"{number}\n{times}\n{several(chance, line, chr(10), 2)}")
    return "\n\n".join(cues) + "\n"


def catalogue(chance):
    def string(end=""):
        return '"' + words(chance, ['\\"', "\\\\", "&", "<g1>", "\\n", '"\n"']) + end + '"'

    entries = [
        'msgid ""\nmsgstr ""\n"Language: de\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
        '"Plural-Forms: nplurals=2; plural=n != 1;\\n"'
    ]
    for number in range(chance.randint(1, 5)):
        comments = [f"# {kept(chance)}", f"#. {kept(chance)}", "#: a.c:1", "#, no-wrap"]
        lines = [comment for comment in comments if chance.random() < 0.4]
        end = chance.choice(["", "", "\\n", " "])
        existing = f'"{kept(chance)}{end}"' if chance.random() < 0.3 else '""'
        lines += f'msgctxt "{kept(chance)}{number}"', f"msgid {string(end)}"
        if chance.random() < 0.3:
            lines += f"msgid_plural {string(end)}", f"msgstr[0] {existing}", f"msgstr[1] {existing}"
        else:
            lines.append(f"msgstr {existing}")
        entries.append("\n".join(lines))
    return "\n\n".join([*entries, '#~ msgid "αβ"\n#~ msgstr ""']) + "\n"


def xliff(chance, version):
    ids = count(1)
    if version == 1:
        pairs = [
            lambda inner: f'<g id="{next(ids)}">{inner}</g>',
            lambda inner: f'<bpt id="{(n := next(ids))}">&lt;α></bpt>{inner}<ept id="{n}">β</ept>',
        ]
        singles = [
            lambda: f'<x id="{next(ids)}"/>',
            lambda: f'<ph id="{next(ids)}">{kept(chance)}</ph>',
            lambda: f'<mrk mtype="protected">{kept(chance)}</mrk>',
        ]
    else:
        pairs = [
            lambda inner: f'<pc id="{next(ids)}">{inner}</pc>',
            lambda inner: f'<sc id="{(n := next(ids))}"/>{inner}<ec startRef="{n}"/>',
        ]
        singles = [
            lambda: f'<ph id="{next(ids)}"/>',
            lambda: f'<mrk id="{next(ids)}" translate="no">{kept(chance)}</mrk>',
        ]

    def unit():
        source = inline(chance, lambda: escape(words(chance)), pairs, singles)
        target, attributes = chance.choice(["", "<target/>"]), f'id="u{next(ids)}"'
        if (roll := chance.random()) < 0.15:
            source, target, attributes = kept(chance), "", f'{attributes} translate="no"'
        elif roll < 0.3:
            source, target = kept(chance), f"<target>{kept(chance)}</target>"
        pair, note = f"<source>{source}</source>{target}", f"<note>{kept(chance)}</note>"
        if version == 1:
            return f"<trans-unit {attributes}>{pair}{note}</trans-unit>"
        notes = chance.choice(["", f"<notes>{note}</notes>"])
        return f"<unit {attributes}>{notes}<segment>{pair}</segment></unit>"

    return (xliff_1 if version == 1 else xliff_2)(several(chance, unit, "\n", 4))


def xliff_1(units):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
        '<file original="a" datatype="html" source-language="en" target-language="de">'
        f"<body>{units}</body></file></xliff>\n"
    )


def xliff_2(units):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" '
        f'trgLang="de"><file id="f">{units}</file></xliff>'
    )


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def field(instruction, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{result}{end}"


def word_document(chance):
    ids = count(1)

    def text():
        """Word cuts a run anywhere, even inside a word."""
        whole, look = words(chance), chance.choice(["", "", "<w:b/>", "<w:i/>", "<w:b/><w:i/>"])
        cut = chance.randrange(len(whole))
        between = chance.choice(["", '<w:proofErr w:type="spellStart"/>'])
        return run(whole[:cut], look) + between + run(whole[cut:], look)

    def part(depth):
        number = next(ids)
        kinds = [
            *[text] * 4,
            lambda: f'<w:hyperlink r:id="link{number}">{text()}{run(" ")}{text()}</w:hyperlink>',
            lambda: f'<w:ins w:id="{number}" w:author="α">{text()}</w:ins>',
            lambda: f'<w:del w:id="{number}"><w:r><w:delText>αβ</w:delText></w:r></w:del>',
            lambda: f'<w:bookmarkStart w:id="{number}"/>{text()}<w:bookmarkEnd w:id="{number}"/>',
            lambda: f'<w:r><w:footnoteReference w:id="{number}"/></w:r>',
            lambda: chance.choice(["<w:r><w:br/></w:r>", "<w:r><w:tab/></w:r>"]),
            lambda: field("DATE", run(kept(chance))),
            lambda: field('HYPERLINK "αβ"', text()),
            lambda: f"<w:r><w:pict><w:txbxContent>{paragraph(1)}</w:txbxContent></w:pict></w:r>",
        ]
        return chance.choice(kinds[: -1 if depth else None])()

    def paragraph(depth=0):
        parts = several(chance, lambda: part(depth), run(" "), 4)
        return f'<w:p><w:pPr><w:jc w:val="center"/></w:pPr>{parts}</w:p>'

    table = f"<w:tbl><w:tr><w:tc>{paragraph()}</w:tc></w:tr></w:tbl>"
    note = f'<w:footnote w:id="1">{paragraph()}</w:footnote>'
    body = several(chance, paragraph) + table
    return docx(body, header=paragraph(), footer=paragraph(), footnotes=note)


def docx(body, **others):
    roots = {"header": "hdr", "footer": "ftr"}
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    packed, types = io.BytesIO(), ""
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {"document": f"<w:body>{body}</w:body>", **others}.items():
            root, kind = roots.get(name, name), name + ".main" * (name == "document")
            part = f'<w:{root} xmlns:w="{W}" xmlns:r="{R}">{content}</w:{root}>'
            archive.writestr(f"word/{name}.xml", part)
            types += f'<Override PartName="/word/{name}.xml" ContentType="{main}.{kind}+xml"/>'
        archive.writestr("word/media/picture.png", bytes(range(256)))
        archive.writestr("[Content_Types].xml", f"<Types>{types}</Types>")
    return packed.getvalue()


GENERATORS = {
    "page.html": html,
    "page.md": markdown,
    "notes.txt": plain_text,
    "film.srt": lambda chance: subtitles(chance, False),
    "film.vtt": lambda chance: subtitles(chance, True),
    "app.po": catalogue,
    "version1.xlf": lambda chance: xliff(chance, 1),
    "version2.xlf": lambda chance: xliff(chance, 2),
    "letter.docx": word_document,
}


def generated(name, chance):
    """As bytes. Some of the text files have the line ends of Windows."""
    content = GENERATORS[name](chance)
    if isinstance(content, bytes):
        return content
    return content.replace("\n", chance.choice(["\n", "\n", "\r\n"])).encode()
