"""Run the experiments that have no current result, and print a table of those asked for.

python benchmarks/run.py                      # all of them, and then write the pages of docs/
python benchmarks/run.py 'nell-one/Att-*'     # some
python benchmarks/run.py --quick              # tiny data, into a temporary folder
"""

import argparse
import json
import re
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatchcase
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from experiments import EXPERIMENTS
from hardware import hardware
from methods import Setup
from report import RESULTS, write_report

from pyg_oneshot import InputError
from pyg_oneshot.evaluation.report import results_table
from pyg_oneshot.io.output import write_object, write_rows


def declared(name: str, setup: Setup) -> dict[str, object]:
    """A result is current while this stays the same."""
    method = EXPERIMENTS[name]
    described = re.sub(r" at 0x\w+|pyg_oneshot[\w.]*\.|torch_geometric[\w.]*\.", "", repr(method))
    files = {key: getattr(setup, key) for key in getattr(method, "reads", ())}
    given = {key: Path(file).name for key, file in files.items() if file}
    return {"method": described, "part": setup.part, "quick": setup.quick, **given}


def is_current(name: str, setup: Setup, results: Path) -> bool:
    path, wanted = results / f"{name}.json", declared(name, setup)
    return path.exists() and wanted.items() <= json.loads(path.read_bytes())["declared"].items()


def run(name: str, setup: Setup, results: Path) -> None:
    print(name, file=sys.stderr, flush=True)
    started, path = time.perf_counter(), results / f"{name}.json"
    figures = EXPERIMENTS[name].run(setup)
    cost = {"seconds": round(time.perf_counter() - started), "hardware": hardware(setup.device)}
    path.parent.mkdir(parents=True, exist_ok=True)
    write_object({"declared": declared(name, setup), **cost, **figures}, path)


def table_of(names: list[str], results: Path) -> pd.DataFrame:
    """A row for each protocol of each experiment. Its further seeds are not rows of their own."""
    runs, text = defaultdict(list), []
    for name in names:
        result = json.loads((results / f"{name}.json").read_bytes())
        runs[re.sub(r"-seed\d+$", "", name)].append(result)
        for protocol, (accuracy, margin) in result.get("accuracy", {}).items():
            row = {"experiment": name, "part": result["declared"]["part"], "protocol": protocol}
            text.append({**row, "seeds": 1, "accuracy": accuracy, "margin": margin})
    parts = [table for table in (results_table(runs), pd.DataFrame(text)) if len(table)]
    return pd.concat(parts) if parts else pd.DataFrame(columns=["experiment"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("patterns", nargs="*", default=["*"], help="names, with * for any text")
    parser.add_argument("--quick", action="store_true", help="only see that everything runs")
    parser.add_argument("--dev", action="store_true", help="rank dev, to choose settings")
    parser.add_argument("--out", type=Path, help="a folder for results, apart from the project's")
    parser.add_argument("--csv", type=Path, help="write the table there too")
    parser.add_argument("--device", default="cpu", help="cpu (default) or cuda")
    parser.add_argument("--jobs", type=int, default=1, help="experiments to run at once")
    parser.add_argument("--concepts", help="the entities' concepts or descriptions, for text")
    parser.add_argument("--vectors", help="word vectors in word2vec's text format, for the CNN")
    parser.add_argument("--graphs", help="a folder with openflights, attack and pharmkg")
    args = parser.parse_args()
    found = (name for p in args.patterns for name in EXPERIMENTS if fnmatchcase(name, p))
    if not (names := list(dict.fromkeys(found))):
        parser.error("no experiment has such a name: see benchmarks/experiments.py")
    if args.dev and not args.out:
        parser.error("--dev needs --out, so that the test results stay")
    part = "dev" if args.dev else "test"
    setup = Setup(part, args.quick, args.device, args.concepts, args.vectors, args.graphs)

    with TemporaryDirectory() as scratch:
        out = args.out or (Path(scratch) if args.quick else RESULTS)
        due = [name for name in names if not is_current(name, setup, out)]
        try:
            with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
                each = pool.map if args.jobs > 1 else map
                list(each(partial(run, setup=setup, results=out), due))
        except InputError as error:
            parser.exit(2, f"{error}\n")
        table = table_of(names, out)
    for format, path in [("table", None), *([("csv", args.csv)] if args.csv else [])]:
        write_rows(list(table.columns), table.itertuples(index=False), format, path)
    if out == RESULTS:
        print(f"Wrote {write_report()}", file=sys.stderr)


if __name__ == "__main__":
    main()
