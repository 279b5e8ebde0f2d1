"""Each system's mean score over the directions of a test set."""

from collections.abc import Sequence

import pandas as pd

from nmt.report.comparison import Comparison


def means_over_directions(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """A table with a row per `test_set`, `directions` and `system`, and a column per metric.

    Zero-shot directions are left out. Means are comparable only over the same directions, so
    `directions` lists them, and rows with the same list are adjacent. The table is empty unless a
    system has several directions.
    """
    rows = [
        (c.name_without_direction, "-".join(c.languages), r.system, r.metric, r.estimate.mean)
        for c in comparisons
        for r in c.results
        if r.system not in c.zero_shot
    ]
    scores = pd.DataFrame(rows, columns=["test_set", "direction", "system", "metric", "score"])
    own = scores.groupby(["test_set", "system", "metric"]).direction
    count, of_all = own.transform("size"), scores.groupby("test_set").direction.transform("nunique")
    names = own.transform(lambda directions: ", ".join(sorted(directions)))
    scores["directions"] = names.where(count < of_all, count.map("{} directions".format))
    scores["group"] = scores.groupby(["test_set", "directions"], sort=False).ngroup()
    several = scores[count > 1].sort_values("group", kind="stable")
    index = ["test_set", "directions", "system"]
    order = pd.MultiIndex.from_frame(several[index].drop_duplicates())
    return several.pivot_table("score", index, "metric", sort=False).reindex(order)
