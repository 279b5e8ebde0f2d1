"""Real strings keep their codes even if a model scrambles and drops what it was given."""

import gzip
import random
import re
from xml.etree import ElementTree

import polib

from nmt.corpus.lines import read_lines
from nmt.text.segment import Preparation

TAG = re.compile(r"<[^<>]+>")
PRINTF = re.compile(r"%(?:\d\$)?[-+#0]*[\d*]*(?:\.[\d*]+)?l*[sdiufgxc%]")


def scrambled(line, rng):
    segment = Preparation().segment(line)
    words = segment.text.split()
    return segment.restore(" ".join(rng.sample(words, len(words) * 3 // 4)), strict=True)[0]


def test_the_tags_of_legal_text_come_back_well_nested(public_data):
    rng = random.Random(1)
    lines = [line for line in read_lines(public_data / "markup/eurlex.en.gz") if TAG.search(line)]
    assert len(lines) > 1000
    for line in lines:
        tags = TAG.findall(scrambled(line, rng))
        assert sorted(tags) == sorted(TAG.findall(line))
        ElementTree.fromstring(f"<r>{''.join(tags)}</r>")


def test_printf_gets_its_arguments_in_the_same_order(public_data):
    rng, file = random.Random(1), public_data / "software/gnumeric/po.de.po.gz"
    entries = polib.pofile(gzip.decompress(file.read_bytes()).decode())
    lines = [entry.msgid for entry in entries if "c-format" in entry.flags]
    assert len(lines) > 300

    def arguments(text):
        return [code for code in PRINTF.findall(text) if code != "%%"]

    assert not [line for line in lines if arguments(scrambled(line, rng)) != arguments(line)]
