"""Write the pages and plots of ``docs/`` from the JSON in ``benchmarks/results/``.

The pages' words are in ``benchmarks/pages/``. No measured figure is typed there.
"""

import json
from math import sqrt
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import jinja2
import published
from plots import write_plots
from scipy.stats import spearmanr

HERE = Path(__file__).parent
RESULTS, DOCS = HERE / "results", HERE.parent / "docs"
MISSING = "not run"


class Results:
    """Every result in a folder, by name. A figure that is not there is None."""

    def __init__(self, folder: Path) -> None:
        self._asked: set[str] = set()
        self.all = {
            path.relative_to(folder).with_suffix("").as_posix(): json.loads(path.read_bytes())
            for path in sorted(folder.rglob("*.json"))
        }

    def __call__(self, name: str, *keys: str) -> Any:
        self._asked.add(name)
        found = self.all.get(name)
        for key in keys:
            found = None if found is None else found.get(key)
        return found

    def unlisted(self) -> list[str]:
        """The experiments that no table has shown so far."""
        return [name for name in self.all if "/" in name and name not in self._asked]

    def seeds(self, name: str, *keys: str) -> list[Any]:
        """What each training seed gave."""
        found = (self(name + end, *keys) for end in ("", "-seed1", "-seed2"))
        return [value for value in found if value is not None]

    def mean(self, name: str, *keys: str) -> str:
        """Over the seeds; empty if there is none."""
        return figure(fmean(found)) if (found := self.seeds(name, *keys)) else ""

    def mrr(self, name: str, *keys: str) -> str:
        """With its deviation over the support draws, and a mark if training did not help."""
        if self(name, *keys) is None:
            return MISSING
        spread, mark = self.mean(name, *keys, "mrr_std"), " †" * (self(name, "kept_step") == 0)
        return f"{self.mean(name, *keys, 'mrr')}{spread and f' ± {spread}'}{mark}"

    def each_seed(self, name: str, *keys: str) -> str:
        found = self.seeds(name, *keys, "mrr")
        return ", ".join(map(figure, found)) if len(found) > 1 else ""

    def accuracy(self, names: list[str], shape: str) -> str:
        """In percent with half its interval, from whichever of the experiments has that shape."""
        found = [own for name in names if (own := self(name, "accuracy", shape))]
        return percent([100 * share for share in found[0]]) if found else MISSING

    def level_with_best(self, dataset: str, names: list[str], *keys: str) -> str:
        """The best, and those that trail it by less than twice the error of the difference."""
        found = {name: self.seeds(f"{dataset}/{name}", *keys, "mrr_by_draw") for name in names}
        draws = {
            name: list(map(fmean, zip(*runs, strict=True))) for name, runs in found.items() if runs
        }
        seeds = self.seeds("nell-one/Att-FMetric", "relation", "mrr")
        if len(draws) < 2 or len(seeds) < 2:
            return MISSING
        best, level = max(draws, key=lambda name: fmean(draws[name])), []
        for name in [name for name in draws if name != best]:
            gaps = [a - b for a, b in zip(draws[best], draws[name], strict=True)]
            if fmean(gaps) < 2 * sqrt(stdev(gaps) ** 2 / len(gaps) + 2 * stdev(seeds) ** 2):
                level.append(name)
        return f"{best} is best; " + (
            f"within the spread: {', '.join(level)}" if level else "none is within the spread"
        )

    def agreement(self, dataset: str, theirs: dict[str, tuple], column: int, task: str) -> str:
        """The rank correlation between the measured MRRs and the published ones."""
        both = [
            (fmean(ours), row[column])
            for name, row in theirs.items()
            if row[column] and (ours := self.seeds(f"{dataset}/{name}", task, "mrr"))
        ]
        return figure(float(spearmanr(both).statistic), 2) if len(both) > 2 else MISSING


def figure(value: float | None, digits: int = 3) -> str:
    return "" if value is None else f"{value:.{digits}f}".replace("0.", ".", abs(value) < 1)


def percent(estimate: list[float]) -> str:
    return "{:.1f} ± {:.1f}".format(*estimate)


def write_report(results: Path = RESULTS, docs: Path = DOCS) -> str:
    """Returns the names of the pages."""
    found = Results(results)
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE / "pages"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    pages.filters |= {"f": figure, "percent": percent}
    # The last page lists the experiments that the others have not shown.
    names = ["speed.md", "results.md", "text-results.md", "benchmarks.md"]
    for name in names:
        (docs / name).write_text(pages.get_template(name).render(r=found, p=published), "utf-8")
    write_plots(found, docs / "plots")
    return ", ".join(str(docs / name) for name in names)


if __name__ == "__main__":
    print(f"Wrote {write_report()}")
