"""The manual's commands are parsed by the real parsers, and its Python fits the real classes."""

import re
import shlex
from functools import cache
from unittest.mock import create_autospec

import pytest
from typer.main import get_command

import nmt
from nmt.cli import app
from nmt.documents.files import File
from nmt.documents.segments import Targets
from nmt.plan.arguments import STAGES
from tests.docs.pages import blocks, each_page, spans
from tests.project import ROOT

COMMANDS = get_command(app).commands


@cache
def snakemakes_parser():
    from snakemake.cli import get_argument_parser

    return get_argument_parser()


def check_snakemake(arguments):
    parsed = snakemakes_parser().parse_args(arguments)
    assert set(parsed.until or ()) <= STAGES.keys()


def check_nmt(name, *arguments, is_whole):
    """Inline code may lack a command's arguments, or the value of its last option."""
    options = {flag for parameter in COMMANDS[name].params for flag in parameter.opts}
    if not is_whole and options.intersection(arguments[-1:]):
        arguments = arguments[:-1]
    try:
        context = COMMANDS[name].make_context(name, list(arguments))
    except Exception as error:
        if is_whole or type(error).__name__ != "MissingParameter":  # typer does not export it
            raise
        return
    check_snakemake(context.args)  # what `run` and `check` pass on
    assert context.params.get("stage", "STAGE") in {"STAGE", *STAGES}


def check_benchmark(module, arguments):
    path = ROOT / module.replace(".", "/")
    source = (path / "__main__.py" if path.is_dir() else path.with_suffix(".py")).read_text("utf-8")
    source += (ROOT / "benchmarks/options.py").read_text("utf-8")  # the flags that several share
    for flag in (word.partition("=")[0] for word in arguments if word.startswith("--")):
        assert f'"{flag}"' in source, flag


def check_line(line, is_whole):
    for command in re.split(r"&&| \| |--wrap 'exec (.*)'", line):
        if not re.match(r"\s*(nmt [a-z]|snakemake -|make |python -m)", command or ""):
            continue
        match shlex.split(re.sub(r" [<>] \S+", "", command), comments=True):
            case ["nmt", *arguments]:
                check_nmt(*arguments, is_whole=is_whole)
            case ["snakemake", *arguments]:
                check_snakemake(arguments)
            case ["make", target, *_]:
                assert f"\n{target}:" in (ROOT / "Makefile").read_text(), line
            case ["python", "-m", module, *arguments]:
                check_benchmark(module, arguments)


@each_page
def test_commands(page):
    for block in blocks(page, "sh"):
        for line in block.replace("\\\n", "").splitlines():
            check_line(line, is_whole=True)
    for span in spans(page):
        check_line(span, is_whole=False)


@pytest.mark.parametrize(
    "line",
    [
        "nmt translate model --beams 5",
        "nmt translate model --beam five",
        "nmt score --language de",
        "nmt run my.yaml --dry-walk",
        "nmt redo my.yaml trian",
        "sbatch --wrap 'exec nmt run my.yaml --until binarise'",
    ],
)
def test_a_wrong_command_would_fail(line):
    with pytest.raises((Exception, SystemExit)):
        check_line(line, is_whole=True)


def test_every_command_is_listed():
    listed = {span.split()[1] for span in spans(ROOT / "docs/commands.md") if span[:4] == "nmt "}
    assert listed == COMMANDS.keys()


@each_page
def test_calls_of_the_translator(page, monkeypatch):
    """A stand-in with the real signatures refuses a wrong method or argument."""
    translator = create_autospec(nmt.Translator)
    monkeypatch.setattr(nmt, "Translator", translator)
    for code in (code for code in blocks(page, "python") if "Translator(" in code):
        translator.reset_mock()
        exec(code, {})
        translator.assert_called_once()


def test_the_example_of_a_document_format():
    (code,) = (c for c in blocks(ROOT / "docs/development/extending.md", "python") if "Ini" in c)
    exec(code, module := {})
    document = module["Ini"](File("a.ini", b"[menu]\r\nopen = Open it\r\nsize = 12\r\n"), None)
    targets = Targets({s: s.restore(s.text.upper()) for s in document.segments})
    assert document.merge(targets) == b"[menu]\r\nopen = OPEN IT\r\nsize = 12\r\n"
