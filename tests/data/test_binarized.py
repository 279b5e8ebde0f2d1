import io
import re

import numpy as np
import pytest

from nmt.data.binarized import read_binarized, read_weights, write_binarized, write_weights
from nmt.errors import UserError

PAIRS = [([i] * (i % 5), [i, 7]) for i in range(2500)]


@pytest.fixture
def folder(tmp_path):
    write_binarized(tmp_path, PAIRS, vocabulary_size=3000)
    write_weights(tmp_path, (i / 2 for i in range(2500)))
    return tmp_path


@pytest.mark.parametrize("pairs", [[([1, 70_000], [3]), ([], [65_536, 5])], [([], [4])], [], PAIRS])
def test_pairs_are_read_back(tmp_path, pairs):
    write_binarized(tmp_path, pairs, vocabulary_size=70_001)
    source, target = read_binarized(tmp_path)
    assert [(source[i].tolist(), target[i].tolist()) for i in range(len(source))] == pairs


def test_arrays_that_are_written_in_blocks_have_the_bytes_of_numpy_save(folder):
    arrays = {
        "target.offsets.npy": np.arange(0, 5001, 2, dtype="<i8"),
        "weights.npy": np.arange(2500, dtype="<f4") / 2,
    }
    for name, array in arrays.items():
        np.save(expected := io.BytesIO(), array)
        assert (folder / name).read_bytes() == expected.getvalue()


def test_two_readers_share_a_mapping(folder):
    first, second = read_binarized(folder), read_binarized(folder)
    assert first[0].ids is second[0].ids is not first[1].ids


@pytest.mark.parametrize("name", ["source.ids", "target.offsets.npy", "weights.npy"])
@pytest.mark.parametrize("change", [lambda b: b[:-8], lambda b: b"", lambda b: b + bytes(8)])
def test_a_file_of_the_wrong_size_is_named(folder, name, change):
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(UserError, match=re.escape(f"{folder / name} has ")):
        read_binarized(folder), read_weights(folder)


@pytest.mark.parametrize("name", ["target.ids", "source.offsets.npy", "binarized.json"])
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    with pytest.raises(UserError, match=re.escape(f"{folder / name} is missing")):
        read_binarized(folder)


def test_offsets_whose_end_was_never_written_are_named(folder):
    file = folder / "source.offsets.npy"
    file.write_bytes(file.read_bytes()[:-800] + bytes(800))
    with pytest.raises(UserError, match=re.escape(f"{file} ends at token 0 of 5,000")):
        read_binarized(folder)
