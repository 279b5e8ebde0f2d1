"""Make the candidates: the last and the best checkpoint, and the averages of each kind."""

from pathlib import Path

from nmt.hardware import tune_process
from nmt.models.folder import TranslationModel
from nmt.models.weights import average_weights
from nmt.settings.training import Averaging
from nmt.stages.context import FORMAT, Context
from nmt.storage import write_json
from nmt.training.outcome import Trained

CANDIDATES = "candidates.json"


def run(job: Context, trained: Path, averaging: Averaging) -> None:
    tune_process(job.threads)
    kept, model = Trained.load(trained), TranslationModel.load(trained)
    steps = {
        "last": kept.last[:1],
        "best": kept.best[:1],
        "average_last": sorted(kept.last[: averaging.last]),
        "average_best": sorted(kept.best[: averaging.best]),
    }
    # Candidates made of the same steps share a folder, and so are scored once.
    folders = {name: next(n for n in steps if steps[n] == steps[name]) for name in steps}
    for name in set(folders.values()):
        model.network.load_state_dict(average_weights([*map(kept.weights, steps[name])]))
        model.save(job.output / name)
    for name in folders.keys() - folders.values():  # for a system that starts from it by name
        (job.output / name).symlink_to(folders[name])
    write_json(job.output / CANDIDATES, {"folders": folders, "steps": steps}, FORMAT)
    job.journal.params(steps)
