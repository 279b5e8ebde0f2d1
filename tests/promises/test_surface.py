"""The public surface, as docs/promises.md defines it. A released line of it may never go."""

import dataclasses
import inspect
from pathlib import Path
from typing import get_origin

from typer.main import get_command

import nmt
import nmt.extend
from nmt.cli import app
from nmt.decoding.translation import Translation
from nmt.documents.file_set import TranslatedFile
from nmt.documents.translating import Flagged
from nmt.plan.store import Store
from nmt.report.results import Results
from nmt.scoring.table import COLUMNS
from nmt.settings.experiment import GlobalSettings
from nmt.settings.reference import choices_in
from nmt.settings.section import sections_in
from nmt.settings.system import System

LISTING = Path(__file__).with_name("surface.txt")
LISTED = set(LISTING.read_text("utf-8").splitlines())
# These also hold parts that are not public.
PARTLY = {
    "Assembly": ("tasks", "observers", "cross_entropy", "add_term", "seed", "network"),
    "Results": ("scores", "comparison", "curves", "settings"),
    "Trainer": ("network",),
    "Update": ("step", "rate", "is_due"),
}


def commands():
    yield from (f"nmt {flag}" for parameter in get_command(app).params for flag in parameter.opts)
    for name, command in get_command(app).commands.items():
        for parameter in command.params:
            yield from (f"nmt {name} {flag}" for flag in parameter.opts + parameter.secondary_opts)


def settings(section, prefix=""):
    for name, field in section.model_fields.items():
        yield prefix + name
        yield from (f"{prefix}{name}: {choice}" for choice in choices_in(field.annotation))
        entry = ".*" if get_origin(field.annotation) is dict else ""
        for inner in sections_in(field.annotation):
            yield from settings(inner, f"{prefix}{name}{entry}.")


def paths():
    store = Store(Path("results"))
    of_a_system = store.model("S"), store.export("S"), store.validations("S")
    yield from map(str, (store.report, store.comparison, store.translation("S", "T"), *of_a_system))
    yield from (str(store.text_of_set("T", side)) for side in ("source", "reference"))
    yield str(store.aligned("C"))
    yield from (f"{store.scores} {column}" for column in COLUMNS)


def signature(name, function):
    """The signature, and any listed one that it extends by optional keyword-only parameters."""
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name not in ("self", "cls")]
    yield f"{name}{inspect.Signature(bare)}"
    for added in [p for p in bare if p.kind == p.KEYWORD_ONLY and p.default is not p.empty][::-1]:
        bare.remove(added)
        if (earlier := f"{name}{inspect.Signature(bare)}") in LISTED:
            yield earlier


def names(prefix, thing):
    yield from signature(prefix, thing) if inspect.isfunction(thing) else [prefix]
    if not inspect.isclass(thing) or get_origin(thing):
        return
    members = vars(thing) | dict.fromkeys(getattr(thing, "__annotations__", ()))
    if dataclasses.is_dataclass(thing) or getattr(thing, "_is_protocol", False):
        members.pop("__init__", None)
    for name in PARTLY.get(thing.__name__, members):
        if name == "__init__" or not name.startswith("_"):
            member, path = members[name], f"{prefix}.{name}"
            yield from signature(path, member) if inspect.isfunction(member) else [path]


def surface():
    yield from commands()
    yield from (*settings(GlobalSettings), *settings(System))
    yield from paths()
    for module in (nmt, nmt.extend):
        for name in module.__all__:
            yield from names(f"{module.__name__}.{name}", getattr(module, name))
    yield from names("nmt.read_results → Results", Results)
    yield from names("nmt.Translator.nbest → Translation", Translation)
    for returned in (TranslatedFile, Flagged):
        yield from names(f"nmt.Translator.translate_files → {returned.__name__}", returned)


def test_the_surface_is_the_listed_one():
    found = set(surface())
    assert not LISTED - found, "this would break users' programs"
    assert not found - LISTED, f"add these to {LISTING.name}, if they are to stay for good"
