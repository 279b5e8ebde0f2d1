"""Search and scoring on a GPU: the CPU's results, in the precision asked for, with few waits."""

import pytest
import torch

from nmt import Translator
from nmt.decoding.search import Search
from nmt.hardware import tune_process
from nmt.models.folder import TranslationModel
from nmt.precision import mixed_precision
from nmt.settings.decoding import Decoding
from tests.toy import random_network


@pytest.fixture(scope="module")
def sources(prepared):
    return (prepared.folder / "test.en").read_text().splitlines()[:4]


@pytest.mark.parametrize("method", ["beam", "sampling", "top_k"])
def test_float32_gives_the_cpus_translations(model_folder, sources, gpu, method):
    expected, found = (
        Translator([model_folder] * 2, device=device, precision="float32", method=method).nbest(
            sources, 2, align=True
        )
        for device in ("cpu", "cuda")
    )
    for ours, theirs in zip(sum(found, []), sum(expected, []), strict=True):  # noqa: RUF017
        assert (ours.text, ours.alignment) == (theirs.text, theirs.alignment)
        assert ours.log_probability == pytest.approx(theirs.log_probability, abs=1e-4)


def test_float32_turns_tf32_off_while_it_computes(model_folder, sources, gpu):
    model, allowed = TranslationModel.load(model_folder, gpu), set()

    def note(*_):
        allowed.add(torch.backends.cudnn.allow_tf32 or torch.backends.cuda.matmul.allow_tf32)

    tune_process(None)
    model.network.decoder_norm.register_forward_hook(note)
    with mixed_precision(gpu, "float32"):  # as when a method searches within an update
        Translator(model, precision="float32").translate(sources[:1])
    Translator(model, precision="float32").score([(sources[0], "Hund")])
    assert allowed == {False}
    assert torch.backends.cudnn.allow_tf32  # torch's default is back


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_half_precision_gives_nearly_the_same_scores(model_folder, sources, device, precision):
    exact = Translator(model_folder, device="cpu", method="beam")
    half = Translator(model_folder, device=device.type, precision=precision, method="beam")
    expected, found = ([best.score for (best,) in t.nbest(sources, 1)] for t in (exact, half))
    assert expected != found == pytest.approx(expected, abs=0.05)

    # Hundreds of tokens, whose sum in half precision would be off by whole numbers.
    pair = [(sources[0], "Hund " * 200)]
    (expected,), (found,) = exact.score(pair), half.score(pair)
    assert expected != found == pytest.approx(expected, rel=0.01)
    assert found != float(torch.tensor(found).to(getattr(torch, precision)))


@pytest.mark.parametrize("method", ["beam", "greedy"])
def test_a_translation_may_outgrow_the_preallocated_cache(gpu, method):
    settings = Decoding(method=method, max_length_ratio=4, max_length_margin=8)
    expected, found = (
        Search([random_network(40).to(device)], [1.0], [0, 1, 2], settings, 1, "float32")(
            {1: [[6]], 2: [[7, 8, 9]]}, 1
        )
        for device in ("cpu", gpu)
    )
    assert len(found[2][0].ids) > 10  # the capacity for these sources
    assert [best.ids for (best,) in found.values()] == [best.ids for (best,) in expected.values()]


@pytest.mark.parametrize("method", ["beam", "greedy", "sampling"])
def test_a_search_waits_once_a_step(gpu, waits, monkeypatch, method):
    network, steps = random_network(2000).to(gpu), []
    network.decoder_norm.register_forward_hook(lambda *_: steps.append(1))
    settings = Decoding(method=method, max_length_ratio=2, max_length_margin=2)
    search = Search([network], [1.0], [0, 1, 2], settings, 1, "auto")
    with waits() as found:
        search({i: [[6, 7, 8][:i] * 2] for i in (1, 2, 3)}, 1)
    assert len(steps) > 10
    assert len(found) <= len(steps) + 2, found  # and twice for the results
