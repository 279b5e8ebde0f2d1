"""Each stage's typed arguments, with its version and its resources. None of this loads torch.

The planner builds these, and a stage's `run` takes them, so an editor and mypy can follow a setting
from the configuration into the code that uses it.
"""

from nmt.plan.arguments import alignment, evaluation, outside, public, synthetic, text, training
from nmt.plan.arguments.base import Arguments

STAGES: dict[str, type[Arguments]] = {
    declared.stage: declared
    for module in (text, alignment, synthetic, public, training, outside, evaluation)
    for declared in vars(module).values()
    if isinstance(declared, type) and issubclass(declared, Arguments) and "stage" in vars(declared)
}
"""The argument class of each stage, by the stage's name."""
