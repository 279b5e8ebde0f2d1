import csv
import gzip
import json
import random
import re
from xml.etree import ElementTree

import pytest

from nmt.corpus.opening import Source
from nmt.corpus.outputs import read_outputs
from nmt.corpus.reading import grouped
from nmt.errors import UserError
from nmt.scoring.scorer import Scorer
from nmt.settings.corpora import Reading
from nmt.settings.decoding import Scoring
from tests.corpus.samples import PAIRS, SAMPLES, pairs, reader

SGML = b'<refset trglang="de"><doc docid="d" sysid="a"><seg id="1">R&D</seg></doc></refset>'


@pytest.mark.parametrize("name", SAMPLES)
def test_the_same_pairs_plain_compressed_and_side_by_side(write, name):
    path = write(name, SAMPLES[name])
    assert pairs(path) == pairs(write(f"{name}.gz", gzip.compress(SAMPLES[name]))) == PAIRS
    assert [unit.source for unit in reader(path, target=None)] == [s for s, _ in PAIRS]
    output = Source.at(write("output", "x\ny\n"))
    assert read_outputs(output, [Source.at(path)], "de", Reading())[1] == [[t for _, t in PAIRS]]


@pytest.mark.parametrize("name", [name for name in SAMPLES if name[-4:] not in ("xlsx", "quet")])
def test_saved_on_windows(write, name):
    assert pairs(write(name, b"\xef\xbb\xbf" + SAMPLES[name].replace(b"\n", b"\r\n"))) == PAIRS


@pytest.mark.parametrize("name", [*SAMPLES, "a.sgm", "a.tsv.gz"])
def test_fuzzed_files_end_in_pairs_or_a_clear_error(write, name):
    whole = (SAMPLES | {"a.sgm": SGML, "a.tsv.gz": gzip.compress(SAMPLES["a.tsv"], mtime=0)})[name]
    rng, refused = random.Random(name), 0
    pieces = [*(bytes([c]) for c in b'\0\t\n\r"<>&,;[{\\\xff 9'), b"\\ud800", b"<a/>", b"null", b""]
    for _ in range(150):
        content = bytearray(whole)
        for _ in range(rng.randint(1, 3)):
            start, other = rng.randrange(len(content) + 1), rng.randrange(len(whole))
            new = rng.choice([rng.choice(pieces), whole[other : other + rng.randrange(40)]])
            content[start : start + rng.choice([0, len(new), len(new), 30, 10**6])] = new
        try:
            found = pairs(write(name, bytes(content)), source=None if name == "a.sgm" else "en")
        except UserError as error:
            assert name in str(error) and "\n" not in str(error), bytes(content)
            refused += 1
        else:
            assert all(t == " ".join(t.encode().decode().split()) for pair in found for t in pair)
    assert refused


def tidy(*texts):
    def one_space(run):
        return run[0] if run[0] in ("\xa0", "\u202f") else " "

    return tuple(re.sub(r"\s+", one_space, text.strip()) for text in texts)


def text_of(path):
    return (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode()


@pytest.mark.parametrize(
    ("name", "language", "count"),
    [("cmn.txt", "zh", 3197), ("jpn.txt.gz", "ja", 43953), ("deu.txt.gz", "de", 169197)],
)
def test_tatoeba(public_data, name, language, count):
    path = public_data / "tatoeba" / name
    expected = [tidy(*line.split("\t")[:2]) for line in text_of(path).split("\n") if line]
    assert (pairs(path, target=language), len(expected)) == (expected, count)


@pytest.mark.parametrize("name", ["trainset", "devset", "testset_w_refs"])
def test_e2e(public_data, name):
    path = public_data / f"e2e/{name}.csv.gz"
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        expected = [tidy(row["mr"], row["ref"]) for row in csv.DictReader(file)]
    assert pairs(path, source="mr", target="ref") == expected
    assert pairs(path, source="attributes", target="en") == expected


def test_tgens_published_score(public_data):
    files = [
        Source.at(public_data / "e2e" / n)
        for n in ("baseline.tgen.test.tsv", "testset_w_refs.csv.gz")
    ]
    items = grouped(reader(files[1].path, source="mr", target="ref"))
    assert (len(items), max(len(item.targets) for item in items)) == (630, 45)
    lines, references = read_outputs(files[0], files[1:], "en", Reading())
    assert round(Scorer(references, "en", Scoring(lowercase=True))(lines)[0].score, 2) == 65.93


def test_mafand_is_the_same_as_tsv_and_json(public_data):
    stem = public_data / "formats/mafand.en-hau"
    lines = text_of(stem.with_suffix(".en-hau.json")).splitlines()
    expected = [tidy(*json.loads(line)["translation"].values()) for line in lines]
    assert pairs(f"{stem}.tsv", target="ha") == pairs(f"{stem}.json", target="Hausa") == expected
    assert len(expected) == 1300


@pytest.mark.parametrize(
    ("name", "target", "tags", "count"),
    [
        ("tico19.en-fr.tmx.gz", "fr", ["seg"], 3071),
        ("validators.de.xlf", "de", ["source", "target"], 116),
    ],
)
def test_memories(public_data, name, target, tags, count):
    path = public_data / "formats" / name
    tree = ElementTree.fromstring(text_of(path))
    texts = tidy(*(e.text for e in tree.iter() if e.tag.rpartition("}")[2] in tags))
    assert pairs(path, target=target) == list(zip(texts[::2], texts[1::2], strict=True))
    assert len(texts) == 2 * count


def test_the_tmx_compliance_kit(public_data):
    def kit(number, target):
        return pairs(public_data / f"formats/ImportTest{number}.tmx", source="en-US", target=target)

    assert kit("1A", "fr")[0] == ("First segment with [ ]", "Premier segment avec [ ]")
    assert kit("1C", "ja")[1] == ("Second entry in US English", "Second entry in Japanese")
    assert [target[:3] for _, target in kit("1J_many", "en-GB")] == ["Fir", "Sec"]
    assert kit("2A", "fr")[:2] == [
        ("The big black cat sleeps.", "Le gros chat noir dors."),
        (
            'Test for special characters = <=lt, >=gt, &=amp, "=quot.',
            'Test pour caractères spéciaux = <=lt, >=gt, &=amp, "=quot.',
        ),
    ]


def test_wmts_own_samples(public_data):
    folder = public_data / "formats"
    documents = ElementTree.parse(folder / "sample-src-ref.xml").iterfind(".//doc[ref]")
    assert pairs(folder / "sample-src-ref.xml", target="ha") == [
        tidy(source.text, target.text or "")
        for doc in documents
        for source, target in zip(doc.iterfind("src//seg"), doc.iterfind("ref//seg"), strict=True)
    ]
    files = folder / "test-src.fr.sgm", folder / "test-ref.en.sgm"
    sides = (tidy(*re.findall(r"<seg[^>]*>(.*)</seg>", text_of(file))) for file in files)
    expected = list(zip(*sides, strict=True))
    assert (pairs(*files, source="fr", target="en"), len(expected)) == (expected, 85)
