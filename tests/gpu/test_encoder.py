"""A sentence encoder on a GPU gives the CPU's vectors."""

import torch

from nmt.alignment.encoder import Encoder
from tests.public.tiny_encoder import write_encoder


def test_float32_gives_the_cpus_vectors(gpu, tmp_path):
    folder, texts = write_encoder(tmp_path), ["A longer one, here.", "Hi"]
    expected, found = (Encoder(folder, name, "float32").encode(texts) for name in ("cpu", "cuda"))
    for ours, theirs in zip(found, expected, strict=True):
        assert torch.allclose(ours.sentence, theirs.sentence, atol=1e-4)
        assert torch.allclose(ours.words, theirs.words, atol=2e-3)
