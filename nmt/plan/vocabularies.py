"""Whether models will have one target vocabulary, as far as that is known before any job runs."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

from nmt.errors import UserError
from nmt.text.pipeline import TextPipeline

if TYPE_CHECKING:
    from nmt.plan.systems import SystemPlanner


@dataclass(frozen=True)
class _Vocabulary:
    identity: object
    in_words: str
    is_planned: bool = False
    """Whether it is still to be learnt. Its job's key then says nothing of a folder's tokens."""


def check_alike(
    planner: "SystemPlanner", section: str, names: list[str], with_own: bool = False
) -> None:
    """Of the models that a section names, and if `with_own`, of the system's own."""
    found = {"this system": _of_system(planner)} if with_own else {}
    found |= {repr(name): _of_model(planner, name) for name in names}
    for (first, ours), (name, theirs) in combinations(found.items(), 2):
        if ours.is_planned == theirs.is_planned and ours.identity != theirs.identity:
            raise UserError(
                f"{planner.name}: `{section}` needs one target vocabulary, but {first} has "
                f"{ours.in_words}, and {name} has {theirs.in_words}. Give both the same training "
                "data, `cleaning`, `tokenization`, `subwords` and `reverse_target`."
            )


def _of_model(planner: "SystemPlanner", name: str) -> _Vocabulary:
    if other := planner.other(name):
        return _of_system(other)
    adopted = planner.model_named(name)
    if adopted.arguments["languages"]:
        return _Vocabulary(adopted.key, "a public model's")
    folder = Path(adopted.arguments["folder"])
    target = TextPipeline.load(next(folder.glob("member1"), folder)).target
    summary = target.vocabulary.summary()
    return _Vocabulary((summary, target.right_to_left), summary)


def _of_system(planner: "SystemPlanner") -> _Vocabulary:
    system = planner.system
    if system.origin:
        return _of_model(planner, system.origin)
    method, size = system.subwords.method_for(system.tokenization), system.subwords.size or "auto"
    words = f"{method} of size {size} from {', '.join(system.data.train)}"
    backwards = system.model.reverse_target
    identity = planner.data.text.key, planner.reverse, backwards
    words += f" (job {identity[0][:6]})"  # which tells apart two that differ in other settings
    return _Vocabulary(identity, f"{words}, reversed" if backwards else words, is_planned=True)
