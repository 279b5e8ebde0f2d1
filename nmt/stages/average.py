"""Write the candidates for the final model: the last and best checkpoints, and their averages."""

from pathlib import Path

from torch import Tensor

from nmt.hardware import tune_process
from nmt.models.folder import TranslationModel
from nmt.models.huggingface.folder import save_with_weights
from nmt.models.huggingface.layout import is_hugging_face
from nmt.models.weights import average_weights
from nmt.plan.arguments.training import Average
from nmt.plan.store import CANDIDATES, FORMAT
from nmt.stages.context import Context
from nmt.storage import write_json
from nmt.tracking.journal import metric_name
from nmt.training.outcome import Trained


def run(job: Context, given: Average) -> None:
    tune_process(job.threads)
    kept = Trained.load(given.trained)
    last, best = kept.candidates["last"], kept.candidates["best"]
    steps = {
        "last": last[:1],
        "best": best[:1],
        "average_last": sorted(last[: given.averaging.last]),
        "average_best": sorted(best[: given.averaging.best]),
    }
    steps |= {name: parts for name, parts in kept.candidates.items() if name not in steps}
    # Candidates that are made of the same steps share a folder, so they are scored only once.
    folders = {name: next(n for n in steps if steps[n] == steps[name]) for name in steps}
    for name in set(folders.values()):
        _save(given.trained, average_weights([*map(kept.weights, steps[name])]), job.output / name)
    # Each duplicate candidate gets a link, so that `start.which` can refer to it by its name.
    for name in folders.keys() - folders.values():
        (job.output / name).symlink_to(folders[name])
    write_json(job.output / CANDIDATES, {"folders": folders, "steps": steps}, FORMAT)
    job.journal.params({metric_name(name): parts for name, parts in steps.items()})


def _save(trained: Path, weights: dict[str, Tensor], folder: Path) -> None:
    if is_hugging_face(trained):  # avoid loading its frozen weights, which may be huge
        save_with_weights(trained, weights, folder)
        return
    model = TranslationModel.load(trained)
    model.network.load_state_dict(weights)
    model.save(folder)
