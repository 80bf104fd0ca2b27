"""The graph paper's Figures 5, 9 and 10, from the results that there are."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import published
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Results = Callable[..., Any]


def path_counts(axes: Axes, results: Results) -> None:
    counts = results("nell-one/path-counts") or {"paths": [], "pairs": {}}
    _bars(
        axes,
        counts["paths"],
        {f"length up to {n}": (pairs, None) for n, pairs in counts["pairs"].items()},
    )
    axes.set(xlabel="Paths between the pair", ylabel="Test pairs")


def number_of_paths(axes: Axes, results: Results) -> None:
    names = {0: "-no-paths", 1: "-paths1", 2: "-paths2", 4: "", 8: "-paths8"}
    names = {str(count): f"nell-one/Att-FMetric{end}" for count, end in names.items()}
    for key, label in (("mrr", "MRR"), ("hits@1", "Hits@1")):
        axes.errorbar(
            list(names),
            *_series(results, list(names.values()), key),
            label=label,
            marker="o",
            capsize=3,
        )
    axes.set(xlabel="Paths kept for a pair", ylim=(0, None))


def path_ablation(axes: Axes, results: Results) -> None:
    models = list(published.AGGREGATION)
    ends = {"without paths": "-no-paths", "with paths": ""}
    _bars(
        axes,
        models,
        {
            label: _series(results, [f"nell-one/{m}{end}" for m in models], "hits@1")
            for label, end in ends.items()
        },
    )
    axes.set(ylabel="Hits@1", ylim=(0, 0.7))


def write_plots(results: Results, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for draw in (path_counts, number_of_paths, path_ablation):
        figure = Figure((6, 3), layout="constrained")
        draw(axes := figure.subplots(), results)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
        axes.spines[["top", "right"]].set_visible(False)
        # The same results give the same file.
        with matplotlib.rc_context({"svg.hashsalt": "0", "svg.fonttype": "none"}):
            figure.savefig(
                folder / f"{draw.__name__}.svg", metadata={"Date": None, "Creator": None}
            )


def _series(results: Results, names: list[str], key: str) -> np.ndarray:
    """The figures and their deviations, NaN where there is none."""
    return np.array(
        [[results(name, "relation", k) for name in names] for k in (key, f"{key}_std")], float
    )


def _bars(axes: Axes, groups: list[str], series: dict[str, Any]) -> None:
    for number, (label, (values, errors)) in enumerate(series.items()):
        width = 0.8 / len(series)
        places = np.arange(len(groups)) - 0.4 + (number + 0.5) * width
        axes.bar(places, values, width, yerr=errors, label=label, capsize=3)
    axes.set_xticks(range(len(groups)), groups)
