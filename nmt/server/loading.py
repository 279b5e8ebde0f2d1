"""Loading the model folders that are to be served."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from nmt.decoding.translator import Translator
from nmt.direction import Direction
from nmt.errors import UserError, listing
from nmt.hardware import choose_device
from nmt.languages import fitting
from nmt.models.ensemble import Ensemble
from nmt.models.exports import is_export
from nmt.server.engines import Engine, Engines
from nmt.text.pipeline import TextPipeline


def load_engines(
    folders: Sequence[Path], source: str | None, target: str | None, device: str, **options: Any
) -> Engines:
    """An engine for each direction of each model. `options` are those of `Translator`."""
    by_model = []
    for name, folder in zip(_names_of(folders), folders, strict=True):
        model: Path | Ensemble
        if is_export(folder):
            model, text = folder, TextPipeline.load(folder)
        else:  # its directions share one copy of the weights
            model = Ensemble.load([folder], None, choose_device(device))
            text = model.members[0].text
        load = partial(Translator, model, device=device, **options)
        by_model.append(
            [
                Engine(name, d, partial(load, source=d.source, target=d.target))
                for d in _directions(folder, text, source, target)
            ]
        )
    engines = [engine for some in by_model for engine in some]
    _check_glossary_and_memory(engines, options)
    for first, *_ in by_model:  # fail on a bad file or option now, not on the first request
        first.translator.translate_segments(["Hello."])
    return Engines(engines)


def _names_of(folders: Sequence[Path]) -> list[str]:
    """Short names that tell the folders apart, such as `baseline` for `results/baseline/model`."""
    paths = [*map(_parts_of_name, folders)]
    for length in range(1, max(map(len, paths)) + 1):
        names = ["/".join(parts[-length:]) for parts in paths]
        if len(set(names)) == len(names):
            return names
    twice = max(paths, key=paths.count)
    raise UserError(
        f"The model folder {folders[paths.index(twice)]} is listed twice among the models to "
        "serve. List each folder only once."
    )


def _parts_of_name(folder: Path) -> list[str]:
    """A folder's path, in which the last part names the system if the folder is a run's output."""
    match parts := [*folder.absolute().parts[1:]]:
        case [*above, system, "model"]:
            return [*above, system]
        case [*above, system, "ctranslate2"]:
            return [*above, f"{system}/ctranslate2"]
    return parts


def _directions(
    folder: Path, text: TextPipeline, source: str | None, target: str | None
) -> list[Direction]:
    def fits(wanted: str | None, known: str) -> bool:
        return wanted is None or bool(fitting(wanted, [known]))

    known = text.languages.directions
    if found := [d for d in known if fits(source, d.source) and fits(target, d.target)]:
        return found
    raise UserError(
        f"{folder} translates {listing(map(str, known))}, and none of those matches --source and "
        "--target. Change these options, or leave that model out."
    )


def _check_glossary_and_memory(engines: Sequence[Engine], options: dict[str, Any]) -> None:
    """Refuse `--glossary` and `--memory` if more than one direction is served.

    These files do not always state their languages, so nmt cannot tell which direction they fit.
    """
    directions = dict.fromkeys(str(engine.direction) for engine in engines)
    for name in ("glossary", "memory"):
        if options.get(name) and len(directions) > 1:
            raise UserError(
                f"--{name} is for one direction, and the models have {listing(directions)}. "
                "Choose one with --source and --target."
            )
