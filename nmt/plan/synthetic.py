"""The jobs that make synthetic pairs: by back-translation, or by a teacher."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from nmt.plan.jobs import STAGE_VERSIONS, Job
from nmt.plan.preparation import by_key
from nmt.settings.methods import Distillation

if TYPE_CHECKING:
    from nmt.plan.systems import SystemPlanner


def monolingual_text(planner: "SystemPlanner") -> list[Job]:
    side = "source" if planner.reverse else "target"
    return planner.data.monolingual(planner.system.backtranslation.monolingual, side)


def backtranslate(planner: "SystemPlanner") -> Job:
    method = planner.system.backtranslation
    work: dict[str, Any] = {
        "selection": _translator(planner),
        "monolingual": monolingual_text(planner),
        "ratio": method.ratio,
        "parallel": by_key([*planner.data.parallel.values()]) if method.ratio else None,
        "decoding": method.decoding,
        "seed": planner.seed,
    }
    noise = method.noise if method.method == "noised_beam" else None
    return _in_shards(planner, "backtranslate", method.shards, work, noise=noise)


def distill(planner: "SystemPlanner", method: Distillation) -> Job:
    """The teachers' translations of the sources."""
    side, data = "target" if planner.reverse else "source", planner.data
    teachers = planner.alike("distillation", method.teachers)
    if len(teachers) > 1:
        teachers = [
            planner.jobs.add(
                "ensemble",
                f"{planner.name}.teachers",
                members=teachers,
                weights=None,
                decoding=method.decoding,
            )
        ]
    work = {
        "selection": teachers[0],
        "monolingual": by_key(
            [*data.parallel.values(), *data.monolingual(method.monolingual, side)]
        ),
        "column": int(planner.reverse),
        "ratio": None,
        "parallel": None,
        "decoding": method.decoding,
        "seed": planner.seed,
    }
    return _in_shards(
        planner, "distill", planner.system.backtranslation.shards, work, noise=None, distilled=True
    )


def _in_shards(
    planner: "SystemPlanner", stage: str, count: int, work: dict[str, Any], **joining: Any
) -> Job:
    shards = [
        planner.jobs.add(
            stage,
            f"{planner.name}.shard{i + 1}",
            unkeyed=planner.hardware,
            shard=i,
            shards=count,
            **work,
        )
        for i in range(count)
    ]
    return planner.jobs.add(
        "synthesize",
        planner.name,
        # The shards add up to the same text however many they are.
        unkeyed={"shards": shards},
        follows=[STAGE_VERSIONS[stage], work],
        text=planner.data.text,
        reverse=planner.reverse,
        seed=planner.seed,
        **joining,
    )


def _translator(planner: "SystemPlanner") -> Job:
    method, run = planner.system.backtranslation, f"seed{planner.seed}"
    if method.system:
        other = planner.other(method.system)
        return (
            other.as_helper()
            if other
            else planner.model_named(method.system, planner.system.languages.swapped())
        )

    # n rounds take 2n - 1 helper models, each back-translating for the next.
    helpers = planner.helpers or 2 * method.rounds - 1
    system = planner.system.plain(planner.system.languages.swapped(), keep_cleaning=True)
    if helpers > 1:
        system = system.model_copy(update={"backtranslation": method})
    role = "reverse" if helpers % 2 else "forward"
    name = f"{planner.name.rpartition(run)[0]}{run}.{role}{(helpers + 1) // 2}"
    return replace(planner, system=system, name=name, helpers=helpers - 1).as_helper()
