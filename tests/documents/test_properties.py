"""What holds for every document of every format, whatever a model writes."""

import os
from collections import Counter
from contextlib import suppress
from random import Random

import pytest

from nmt.documents.codes import Role, has_role, pairs_in
from nmt.documents.files import File
from nmt.documents.formats import extract
from nmt.documents.translating import translate_document
from nmt.errors import UserError
from tests.documents.generated import GENERATORS, generated
from tests.documents.readings import read
from tests.documents.translators import (
    MARKUP,
    Fake,
    backwards,
    cipher,
    in_cyrillic,
    translated,
    unruly,
)

DOCUMENTS = int(os.environ.get("NMT_TEST_DOCUMENTS", 25))

each_format = pytest.mark.parametrize("name", GENERATORS)


def documents(name):
    return (generated(name, Random(seed)) for seed in range(DOCUMENTS))


@each_format
def test_the_identity_gives_the_document_back(name):
    for data in documents(name):
        result = translated(name, data, str)
        if name.endswith((".po", ".xlf")):  # whose empty targets are filled with the sources
            assert read(name, result) == read(name, data), data
            assert translated(name, result, unruly) == result
        else:
            assert result == data


@each_format
def test_all_the_text_is_translated_and_nothing_else(name):
    for data in documents(name):
        before, after = read(name, data), read(name, translated(name, data, cipher))
        assert after.structure == before.structure, data
        assert after.words == in_cyrillic(before.words), data


@each_format
def test_formatting_follows_its_words(name):
    """Left out are the documents with a pair that closes in a later segment, as after `<br>`. Its
    start keeps its place, and no other tag can cross it."""
    left_out = 0
    for data in documents(name):
        result = translate_document(File(name, data), Fake(backwards))
        before, after = read(name, data), read(name, result.data)
        assert after.structure == before.structure, data
        if result.flagged or any(map(has_half_a_pair, extract(File(name, data)).segments)):
            left_out += 1
        else:
            assert Counter(after.words) == Counter(in_cyrillic(before.words)), data
    assert left_out < DOCUMENTS / 4


def has_half_a_pair(segment):
    ends = sum(has_role(piece, Role.OPEN, Role.CLOSE) for piece in segment.body)
    return ends > 2 * len(pairs_in(segment.body))


@each_format
def test_no_output_changes_the_structure(name):
    for data in documents(name):
        result = translated(name, data, unruly)
        assert read(name, result).structure == read(name, data).structure, (data, result)


@each_format
def test_a_damaged_file_is_translated_or_refused(name):
    """Any other exception would be a traceback."""
    for seed, data in enumerate(documents(name)):
        chance, damaged = Random(seed), bytearray(data)
        for _ in range(3):
            start = chance.randrange(len(damaged) + 1)
            damaged[start : start + chance.choice([0, 1, 9])] = chance.choice(MARKUP).encode()
        for content in (bytes(damaged), data[: chance.randrange(len(data))]):
            with suppress(UserError):
                assert isinstance(translated(name, content, unruly), bytes)
