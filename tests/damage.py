"""A tiny finished experiment, and ways to damage its output folder."""

import os

from nmt.settings.loading import merge
from tests.project import TWO_SYSTEMS

SETTINGS = merge(
    TWO_SYSTEMS,
    {
        "data": {"test": {"blind": None}},
        "subwords": {"size": 350},
        "model": {"width": 16, "feed_forward": 16},
        "training": {"steps": 4},
        "validation": {"every": 2, "samples": 0},
        "decoding": {"beam": 2, "max_length_ratio": 0.2, "max_length_margin": 2},
    },
)


def cut(file, share=0.5):
    os.truncate(file, int(file.stat().st_size * share))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def outputs(project):
    """The published files but the report, whose timings differ from run to run."""
    files = [*project.output.glob("comparison.*"), *project.output.glob("*/validations/*")]
    assert project.store.report.read_text().rstrip().endswith("</html>")
    return project.results() | {str(f.relative_to(project.output)): f.read_bytes() for f in files}


def damage_at_random(project, rng, count):
    """Delete or truncate files, and return what was done.

    A kind of folder is drawn first, so that the many small files do not crowd out the others.
    """
    kinds, done = {}, []
    for file in sorted(path for path in project.output.rglob("*") if path.is_file()):
        parts = file.relative_to(project.output).parts
        kinds.setdefault(parts[: 1 + (parts[0] == ".store")], []).append(file)
    for kind in rng.sample(sorted(kinds), count):
        file, share = rng.choice(kinds[kind]), rng.choice([None, 0, rng.random()])
        done.append((str(file.relative_to(project.output)), share))
        file.unlink() if share is None else cut(file, share)
    return done
