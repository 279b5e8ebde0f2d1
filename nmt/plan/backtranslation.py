"""The jobs that make synthetic pairs of monolingual text."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from nmt.plan.jobs import STAGE_VERSIONS, Job
from nmt.plan.preparation import by_key

if TYPE_CHECKING:
    from nmt.plan.systems import SystemPlanner


def monolingual_text(planner: "SystemPlanner") -> list[Job]:
    side = "source" if planner.reverse else "target"
    return planner.data.monolingual(planner.system.backtranslation.monolingual, side)


def synthesize(planner: "SystemPlanner") -> Job:
    method, jobs = planner.system.backtranslation, planner.jobs
    work: dict[str, Any] = {
        "selection": _translator(planner),
        "monolingual": monolingual_text(planner),
        "ratio": method.ratio,
        "parallel": by_key([*planner.data.parallel.values()]) if method.ratio else None,
        "decoding": method.decoding,
        "seed": planner.seed,
    }
    shards = [
        jobs.add(
            "backtranslate",
            f"{planner.name}.shard{shard + 1}",
            unkeyed=planner.device,
            shard=shard,
            shards=method.shards,
            **work,
        )
        for shard in range(method.shards)
    ]
    return jobs.add(
        "synthesize",
        planner.name,
        # The shards add up to the same text however many they are.
        unkeyed={"shards": shards},
        follows=[STAGE_VERSIONS["backtranslate"], work],
        text=planner.data.text,
        reverse=planner.reverse,
        noise=method.noise if method.method == "noised_beam" else None,
        seed=planner.seed,
    )


def _translator(planner: "SystemPlanner") -> Job:
    method, run = planner.system.backtranslation, f"seed{planner.seed}"
    if method.system:
        other = planner.other(method.system)
        return other.as_helper() if other else planner.model_named(method.system)

    # n rounds take 2n - 1 helper models, each back-translating for the next.
    helpers = planner.helpers or 2 * method.rounds - 1
    system = planner.system.plain(planner.system.languages.swapped(), keep_cleaning=True)
    if helpers > 1:
        system = system.model_copy(update={"backtranslation": method})
    role = "reverse" if helpers % 2 else "forward"
    name = f"{planner.name.rpartition(run)[0]}{run}.{role}{(helpers + 1) // 2}"
    return replace(planner, system=system, name=name, helpers=helpers - 1).as_helper()
