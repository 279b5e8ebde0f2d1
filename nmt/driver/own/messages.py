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
    """The names in the output folder under which the experiment publishes."""
    corpora: list[list[list[list[str]]]]
    """The files that the experiment may read, as `possible_files` lists them."""
    is_after: bool = False
    """Whether the experiment has been published, so that the remaining rules are to run."""


class Answer(BaseModel):
    own_names: set[str] = set()
    """The user's rules and files among the command's targets and options such as `--until`."""
    has_own_targets: bool = False
    is_complete: bool = False
    """Whether the command is finished without running the experiment."""
    missing: list[str] = []
    """The experiment's files that the rules have yet to make."""
    due: list[str] = []
    """The user's jobs that need to run, each with Snakemake's reason."""
    later: list[str] = []
    """The rules or files to make once the experiment is published."""


def answer_file(request: Path) -> Path:
    return request.with_name("answer.json")
