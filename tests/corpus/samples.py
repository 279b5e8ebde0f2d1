"""Small files in each format, and reading them."""

import io

import openpyxl
import pyarrow
import pyarrow.parquet

from nmt.corpus.formats.units import Request
from nmt.corpus.opening import Source
from nmt.corpus.reading import CorpusReader
from nmt.settings.corpora import Reading

PAIRS = [("A dog, a cat.", "Ein Hund, eine Katze."), ('Say "hi" & go', "Grüß dich; geh")]


def reader(*paths, source="en", target="de", keep_codes=False, weights=None, **how):
    request = Request(source, target, Reading(**how), keep_codes)
    return CorpusReader([[*map(Source.at, paths)]], request, weights and Source.at(weights))


def pairs(*paths, **options):
    return [(unit.source, *unit.targets) for unit in reader(*paths, **options)]


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def parquet(records):
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), content)
    return content.getvalue()


def tmx(*units, attribute="xml:lang"):
    body = "".join(
        "<tu><note>x</note>"
        + "".join(f'<tuv {attribute}="{k}"><seg>{text}</seg></tuv>' for k, text in unit.items())
        + "</tu>\n"
        for unit in units
    )
    return f'<tmx version="1.4"><header srclang="en"/><body>\n{body}</body></tmx>'


def xliff1(units, languages='source-language="en-US" target-language="de_DE"'):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
        f"<file {languages}><body><group>{units}</group></body></file></xliff>"
    )


def xliff2(units):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de">'
        f"<file>{units}</file></xliff>"
    )


_XML = [(source.replace("&", "&amp;"), target) for source, target in PAIRS]
_SIDES = [f"<source>{source}</source><target>{target}</target>" for source, target in _XML]
_SEGMENTS = [
    "".join(f'<seg id="{n}">{pair[side]}</seg>' for n, pair in enumerate(_XML)) for side in (0, 1)
]
SAMPLES = {
    "a.tsv": 'en\tde\nA dog, a cat.\tEin Hund, eine Katze.\nSay "hi" & go\tGrüß dich; geh\n',
    "quoted.tsv": 'en\tde\nA dog, a cat.\t"Ein Hund,\neine Katze."\n'
    '"Say ""hi"" & go"\tGrüß dich; geh',
    "a.csv": 'en,de\n"A dog, a cat.","Ein Hund,\neine Katze."\n"Say ""hi"" & go",Grüß dich; geh\n',
    "a.xlsx": workbook(Sheet=[("English", "German"), *PAIRS]),
    "a.jsonl": '{"en": "A dog, a cat.", "de": "Ein Hund, eine Katze."}\n\n'
    '{"de": "Gr\\u00fcß dich; geh", "en": "Say \\"hi\\" & go", "id": 2}\n',
    "a.parquet": parquet([{"id": 1, "translation": {"de": t, "en": s}} for s, t in PAIRS]),
    "a.tmx": tmx(*({"EN-us": source, "de": target} for source, target in _XML)),
    "a.xlf": xliff1("".join(f"<trans-unit>{sides}</trans-unit>" for sides in _SIDES)),
    "a.xliff": xliff2(f"<unit>{''.join(f'<segment>{s}</segment>' for s in _SIDES)}</unit>"),
    "a.po": 'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "A dog, "\n"a cat."\n'
    'msgstr "Ein Hund,\\neine Katze."\n\nmsgid "Say \\"hi\\" & go"\nmsgstr "Grüß dich; geh"\n',
    "a.xml": f'<dataset><doc><src lang="en"><p>{_SEGMENTS[0]}</p></src>'
    f'<ref lang="de"><p>{_SEGMENTS[1]}</p></ref></doc></dataset>',
}
SAMPLES = {name: s if isinstance(s, bytes) else s.encode() for name, s in SAMPLES.items()}
