"""The request and answer that nmt exchanges, as temporary files, with the user's Snakemake."""

from pathlib import Path

from pydantic import BaseModel

RULES_VARIABLE = "NMT_RULES"
"""The environment variable with the path of the user's Snakefile. Cluster jobs inherit it."""
REQUEST_VARIABLE = "NMT_RULES_REQUEST"
"""The environment variable with the path of the request. The answer is written beside it."""


class Request(BaseModel):
    output: Path
    published: list[str]
    """The top-level files and folders that the experiment publishes in its output folder."""
    corpora: list[list[list[list[str]]]]
    """The files that the experiment may read, indexed as [corpus][direction][alternative][file].
    They come from `nmt.settings.directions.possible_files`."""
    is_after: bool = False
    """False for the phase that makes the corpora, and true for the phase after publishing."""


class Answer(BaseModel):
    own_names: set[str] = set()
    """The names on the command line, as targets or in options such as `--until`, that belong to the
    user's rules. They are withheld from nmt's own Snakemake."""
    has_own_targets: bool = False
    is_complete: bool = False
    """Whether the user's rules alone fulfil the command, so that the experiment need not run."""
    missing: list[str] = []
    """The experiment's files that the rules have yet to make."""
    due: list[str] = []
    """The user's jobs that need to run, each with Snakemake's reason."""
    later: list[str] = []
    """The rules or files to make once the experiment is published."""


def answer_file(request: Path) -> Path:
    return request.with_name("answer.json")
