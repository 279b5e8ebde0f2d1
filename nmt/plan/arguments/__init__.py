"""One class for each stage, which declares its arguments, its version and its resources.

The planner builds instances of these classes, and each stage's `run` receives one, so an editor and
mypy can follow a setting from the configuration to the code that uses it. Nothing here imports
torch. The fields make up the jobs' cache keys, so renaming a field reruns users' jobs.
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
