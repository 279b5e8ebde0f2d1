"""Score each candidate on dev, and keep the winner."""

from dataclasses import asdict, replace
from pathlib import Path

from nmt.corpus.stored import StoredCorpus
from nmt.hardware import choose_device, tune_process
from nmt.models.folder import TranslationModel
from nmt.plan.store import CANDIDATES, FORMAT, MODEL, SCORES, TRANSLATION
from nmt.scoring.metrics import merit
from nmt.settings.decoding import Decoding, Scoring
from nmt.stages.context import Context
from nmt.storage import read_json, write_json
from nmt.training.distributed.workers import Workers
from nmt.training.monitoring.evaluation import DevSet


def run(
    job: Context,
    candidates: Path,
    dev: Path,
    reverse: bool,
    decoding: Decoding,
    scoring: Scoring,
    metric: str,
    device: str,
    flipped: bool = False,
    precision: str = "auto",
) -> None:
    """`flipped` takes the other direction of a model that has both."""
    tune_process(job.threads)
    workers = Workers(device=choose_device(device))
    folders: dict[str, str] = read_json(candidates / CANDIDATES, FORMAT)["folders"]

    def load(name: str) -> TranslationModel:
        model = replace(TranslationModel.load(candidates / name, workers.device), decoding=decoding)
        return model.flipped() if flipped else model

    text = load(folders["last"]).text
    dev_set = DevSet(StoredCorpus(dev), reverse, text, scoring, workers, precision=precision)

    translations, scores, merits = {}, {}, {}
    for name in dict.fromkeys(folders.values()):
        model = load(name)
        translations[name] = dev_set.translate(model)
        scores[name] = dev_set.score(translations[name])
        values = dev_set.loss(model.network).means() | {s.metric: s.score for s in scores[name]}
        merits[name] = merit(metric, values)
        job.journal.metrics({f"{name}/{key}": value for key, value in values.items()})

    winner = max(merits, key=merits.__getitem__)
    load(winner).save(job.output / MODEL)
    (job.output / TRANSLATION).write_text("".join(f"{t}\n" for t in translations[winner]), "utf-8")
    rows = [asdict(s) | {"checkpoint": n} for n, folder in folders.items() for s in scores[folder]]
    write_json(job.output / SCORES, {"scores": rows}, FORMAT)
    job.journal.params({"selected_checkpoint": winner})
