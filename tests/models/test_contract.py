"""What every architecture and option must do."""

import pytest
import torch
from torch.nn.functional import linear

from nmt import Translator
from nmt.corpus.stored import StoredCorpus
from nmt.data.batch import pad
from nmt.direction import Direction
from nmt.models.folder import TranslationModel
from nmt.settings.loading import merge
from nmt.text.vocabulary import BOS
from nmt.training.checkpointing.saving import Paused, StopRequests
from nmt.training.distributed.workers import Workers
from nmt.training.run import train
from nmt.training.spec import TrainingSpec
from tests.toy import data_of, learn_vocabulary, run_stage, store_rows
from tests.training.runs import run

pytestmark = pytest.mark.lengthy

PAIRS = [("a red dog", "roter Hund"), ("dog", "Hund"), ("a cat is red", "Katze ist rot")]
TRANSFORMER = {
    "encoder_layers": 2,
    "decoder_layers": 2,
    "width": 16,
    "feed_forward": 24,
    "heads": 2,
}
RECURRENT = {"architecture": "recurrent", "width": 16}
DEEP = {"encoder_layers": 2, "decoder_layers": 3, "embedding_width": 12}
CASES = {
    "transformer": {"model": TRANSFORMER},
    "compact": {"model": TRANSFORMER | {"preset": "compact"}},
    "post-norm, reversed source": {
        "model": TRANSFORMER | {"norm": "post", "activation": "swish", "reverse_source": True}
    },
    "reversed target, no eos": {
        "model": TRANSFORMER | {"reverse_target": True, "source_eos": False}
    },
    "transformer, cnn, words": {
        "model": TRANSFORMER | {"characters": "cnn"},
        "text": {"method": "word"},
    },
    "transformer, character lstm": {"model": TRANSFORMER | {"characters": "lstm"}},
    "separate unigram": {"model": TRANSFORMER, "text": {"method": "unigram", "joint": False}},
    "lstm": {"model": RECURRENT},
    "deep lstm, additive": {"model": RECURRENT | DEEP | {"attention": "additive"}},
    "deep gru, normed": {
        "model": RECURRENT | DEEP | {"cell": "gru", "attention": "normed_additive"}
    },
    "rnn, dot, one way": {
        "model": RECURRENT | {"cell": "rnn", "attention": "dot", "bidirectional": False}
    },
    "no attention, all reversed": {
        "model": RECURRENT | {"attention": "none", "reverse_source": True, "reverse_target": True}
    },
    "scaled, no feeding, no eos": {
        "model": RECURRENT
        | {"attention": "scaled_general", "input_feeding": False, "source_eos": False}
    },
    "lstm, cnn": {
        "model": RECURRENT | {"characters": {"encoder": "cnn", "highways": 0, "kernels": [3]}}
    },
    "lstm, character lstm, separate words": {
        "model": RECURRENT | {"characters": "lstm"},
        "text": {"method": "word", "joint": False},
    },
    "characters": {"model": RECURRENT | {"width": 32}, "text": {"method": "character"}},
    **{
        f"combined {method}": {"combination": {"method": method}}
        for method in ("mean", "gated", "bottleneck")
    },
}


def spec_for(folder, name, text=None, **settings):
    corpus = folder / "corpus"
    direction = Direction("a", "b")
    if not corpus.exists():
        learn_vocabulary(
            folder / "text", store_rows(corpus, PAIRS), direction, "none", **text or {}
        )
        run_stage("binarize", folder / "ids", corpus=corpus, text=folder / "text")
    common = {
        "model": {"dropout": 0.02},
        "training": {"steps": 40, "learning_rate": 0.04, "label_smoothing": 0, "device": "cpu"},
        "validation": {"every": 100},
    }
    return TrainingSpec(
        **data_of(folder / "ids", corpus, direction, direction),
        text=folder / "text",
        output=folder / name,
        state=folder / f"{name}.state" / "run",
        journal=folder / f"{name}.jsonl",
        **merge(common, settings),
    )


@pytest.mark.parametrize("case", CASES)
def test_contract(case, tmp_path):
    settings = CASES[case]
    if "combination" in settings:
        members = [
            spec_for(tmp_path, f"member{i}", model=m, training={"steps": 2})
            for i, m in enumerate((TRANSFORMER, RECURRENT | DEEP))
        ]
        for member in members:
            run(member)
        settings = settings | {"members": [{"folder": m.output} for m in members]}
    whole, broken = (spec_for(tmp_path, name, **settings) for name in ("whole", "broken"))

    # Resuming changes nothing.
    for _ in range(2):
        with pytest.raises(Paused):
            train(broken, Workers(), StopRequests(deadline=1.0))
    assert run(broken) == run(whole)

    # It has overfitted, and saving and loading change nothing.
    sources, targets = map(list, zip(*StoredCorpus(whole.dev[0].folder), strict=True))
    model = TranslationModel.load(whole.output)
    model.save(tmp_path / "copy")
    found = Translator(model, method="beam", corrections=False).nbest(sources, 2)
    assert [best.text for best, _ in found] == targets
    assert (
        Translator(tmp_path / "copy", method="beam", corrections=False).nbest(sources, 2) == found
    )

    # Search, which reorders its states, scores a hypothesis as teacher forcing does.
    forced = Translator(model).score(zip(sources, targets, strict=True))
    assert [best.log_probability for best, _ in found] == pytest.approx(forced, abs=1e-4)

    # Step by step equals all at once, and a batch equals its sentences alone.
    network, ids = model.network, [model.text.source.encode(line) for line in sources]
    prefix = torch.tensor([[BOS, 33, 34, 35], [BOS, 35, 35, 32], [BOS, 32, 33, 33]])
    with torch.no_grad():
        expected = linear(network(pad(ids), prefix), *network.projection).log_softmax(-1)
        decoder = network.start(pad(ids), hypotheses=1)
        steps = torch.cat([decoder.step(tokens[:, None]) for tokens in prefix.T], dim=1)
        alone = torch.cat(
            [network(pad([s]), row[None]) for s, row in zip(ids, prefix, strict=True)]
        )
        torch.testing.assert_close(steps, expected, atol=1e-4, rtol=0)
        torch.testing.assert_close(alone, network(pad(ids), prefix), atol=1e-4, rtol=0)
        attention = network.attention(pad(ids), prefix)
    if "no attention" in case:
        assert attention is None
    else:
        assert attention[1, :, : len(ids[1]) + 1].sum(-1).tolist() == pytest.approx([1] * 4)

    # Every parameter has a part in it.
    network.train()
    linear(network(pad(ids), prefix), *network.projection).logsumexp(-1).sum().backward()
    idle = [name for name, p in network.named_parameters() if p.grad is None]
    assert idle == [f"members.{i}.output_bias" for i in (0, 1) if "bottleneck" in case]
