"""Select the checkpoint that scores best on the dev set, and calibrate its confidence scores."""

import time
from dataclasses import asdict, replace

from nmt.decoding.calibrating import calibrate
from nmt.decoding.cost import cost_of
from nmt.hardware import choose_device, tune_process
from nmt.models.folder import TranslationModel
from nmt.plan.arguments.training import Select
from nmt.plan.store import CANDIDATES, FORMAT, MODEL, SCORES, write_translation
from nmt.scoring.scorer import sort_key
from nmt.stages.context import Context
from nmt.storage import read_json, write_json
from nmt.training.distributed.workers import Workers
from nmt.training.monitoring.evaluation import DevSets


def run(job: Context, given: Select) -> None:
    tune_process(job.threads)
    workers = Workers(device=choose_device(given.device))
    folders: dict[str, str] = read_json(given.candidates / CANDIDATES, FORMAT)["folders"]

    def load(name: str) -> TranslationModel:
        model = TranslationModel.load(given.candidates / name, workers.device)
        return replace(model, decoding=given.decoding).for_direction(given.dev[0].direction)

    text = load(folders["last"]).text
    dev = DevSets(given.dev, text, given.scoring, workers, precision=given.precision, selects=True)
    translations, scores, sort_keys, seconds = {}, {}, {}, {}
    for name in dict.fromkeys(folders.values()):
        model, began = load(name), time.perf_counter()
        translations[name] = dev.translations(model)
        seconds[name] = time.perf_counter() - began
        texts = {d: [best.text for best in found] for d, found in translations[name].items()}
        scores[name] = dev.score(texts)
        values = dev.loss(model.network) | dev.means(scores[name])
        sort_keys[name] = sort_key(given.metric, values)
        job.journal.metrics({f"{name}/{key}": value for key, value in values.items()})

    winner = max(sort_keys, key=sort_keys.__getitem__)
    load(winner).save_whole(job.output / MODEL)
    for held_out in given.dev:
        direction = held_out.direction
        calibration = calibrate(translations[winner][direction], held_out.references())
        calibration.save(job.output / MODEL, (direction.source, direction.target))
    if given.trained:
        (lines,) = translations[winner].values()
        write_translation(job.output, (line.text for line in lines))
        job.journal.metrics(cost_of(job.output / MODEL, given.dev[0].sources(), seconds[winner]))
    rows = [
        asdict(score)
        | {"checkpoint": name}
        | ({} if given.trained else {"direction": str(direction)})
        for name, folder in folders.items()
        for direction, found in scores[folder].items()
        for score in found
    ]
    write_json(job.output / SCORES, {"scores": rows}, FORMAT)
    job.journal.params({"selected_checkpoint": winner})
