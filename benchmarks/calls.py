"""Every call and command on a graph at two sizes, ten times apart; and the hard shapes of input.

Each size, and each shape, is a process of its own. Memory is the most that a call adds to the
process, so this needs Linux.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from ctypes import CDLL
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from hardware import hardware
from report import RESULTS
from scale import apart
from synthetic import TRIPLES, write_graph

from pyg_oneshot import InputError, KnowledgeGraph, Reasoner

Calls = Iterator[tuple[str, Callable[[], object]]]
# A child's peak memory is at least its parent's size, so a small process starts each command.
LAUNCHER = """import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measured(work: Callable[[], object]) -> dict[str, float]:
    CDLL("libc.so.6").malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from here.
    before, started = megabytes("VmRSS"), time.perf_counter()
    work()
    return {"seconds": time.perf_counter() - started, "mb": megabytes("VmHWM") - before}


def calls(path: Path) -> Calls:
    yield "`KnowledgeGraph.read`", lambda: KnowledgeGraph.read(path)
    graph, rng = KnowledgeGraph.read(path), np.random.default_rng(0)
    frame, triples = graph.to_dataframe(), graph.triples()
    yield "`from_triples`", lambda: KnowledgeGraph.from_triples(triples)
    yield "`from_dataframe`", lambda: KnowledgeGraph.from_dataframe(frame)
    yield "`to_dataframe`", graph.to_dataframe
    yield "`add`, one fact", lambda: graph.add([("new", "P1", triples[0][0])])
    own = frame[frame["relation"] == "P40"][["head", "tail"]].to_numpy()
    pairs, reasoner = list(map(tuple, rng.permutation(own))), Reasoner(graph)
    (head, tail), heads = pairs[1], [head for head, _ in pairs[2:22]]
    others = rng.choice(graph.entities, 1000).tolist()
    yield "Indexing, and `relation`", lambda: reasoner.relation(pairs[:1])
    relation = reasoner.relation(pairs[:1])
    yield "`tails`, a relation's first", lambda: relation.tails(head)
    yield "`tails`, 20 heads", lambda: relation.tails(heads)
    yield "`heads`, the first", lambda: relation.heads(tail)
    yield "`explain`", lambda: relation.explain(head, tail)
    yield "`scores`, one head", lambda: relation.scores(head)
    yield "`check`, 1,000 tails of a head", lambda: relation.check([(head, e) for e in others])
    yield "`check`, 100 scattered pairs", lambda: relation.check(np.reshape(others[:200], (-1, 2)))
    yield "`discover`", relation.discover
    wrong = [(head, other) for other in others[:20]]
    yield "`discover`, 40 verdicts", lambda: reasoner.relation(pairs[:20], wrong).discover()
    offered = {str(number): [pair] for number, pair in enumerate(pairs[:20])}
    yield "`classify`, 20 pairs, 20 relations", lambda: reasoner.classify(pairs[:20], offered)
    yield "`classify`, the graph's 822", lambda: reasoner.classify(pairs[:20], graph_relations=True)
    yield "A mistyped label", lambda: mistyped(relation, head)
    yield "`tails` of a graph's relation", lambda: reasoner.relation("P40").tails(head)
    yield "`audit` of a relation", lambda: reasoner.relation("P400").audit()
    yield "`evaluate`, one relation", lambda: reasoner.evaluate(1)


def mistyped(relation, label: str) -> None:
    try:
        relation.tails(f"{label[:3]}x{label[3:]}")
    except InputError as error:
        assert repr(label) in str(error)


def of_size(path: Path) -> dict:
    Reasoner(KnowledgeGraph.from_triples([("a", "r", "b")])).relation([("a", "b")]).tails("b")
    return {name: measured(work) for name, work in calls(path)}


def commands(path: Path) -> dict:
    """From process start, with the whole process's memory."""
    frame = pd.read_csv(path, sep="\t", names=["head", "relation", "tail"])
    head, _, tail = frame[frame["relation"] == "P40"].iloc[0]
    verdicts, found = path.with_suffix(".verdicts.tsv"), {}
    verdicts.write_text(f"head\ttail\tverdict\n{head}\t{tail}\taccept\n")
    for command, *words in (
        ["info"],
        ["predict", "--example", head, tail, "--head", frame["head"][0]],
        ["discover", "--example", head, tail],
        ["classify", "--graph-relations", "--pair", head, tail],
        ["audit", "--relation", "P400"],
        ["export", "--verdicts", verdicts, "--name", "new"],
    ):
        line = [sys.executable, "-c", LAUNCHER, "-m", "pyg_oneshot", command, path, *words]
        started, done = time.time(), subprocess.run(line, capture_output=True, check=True)
        seconds, peak = time.time() - started, int(done.stdout.split()[-1]) / 1024
        found[f"`pyg-oneshot {command}`"] = {"seconds": seconds, "mb": peak}
    return found


def random_graph(facts: int, entities: int, relations: int, skew: float = 1.0) -> KnowledgeGraph:
    """With a ``skew`` above 1, low numbers are commoner as tails and as relations."""
    draws = np.random.default_rng(0).random((facts, 3)) ** [1, skew, skew]
    rows = (draws * [entities, relations, entities]).astype(int).tolist()
    return KnowledgeGraph.from_triples((f"e{h}", f"r{r}", f"e{t}") for h, r, t in rows)


def checking(facts: int, entities: int) -> dict:
    graph = random_graph(facts, entities, 200, 3)
    (head, _, tail), rng = graph.triples()[0], np.random.default_rng(0)
    relation = Reasoner(graph).relation([(head, tail)])
    relation.check([(tail, head)])
    some, others = (rng.permutation(graph.entities)[:1000].tolist() for _ in range(2))
    shapes = {"head": ([head] * 1000, some), "tail": (some, [tail] * 1000), "any": (some, others)}
    return {
        name: measured(lambda ends=ends: relation.check(list(zip(*ends, strict=False))))
        for name, ends in shapes.items()
    }


def many_relations(facts: int, relations: int) -> dict:
    graph = random_graph(facts, facts // 5, relations, 2)
    pairs, reasoner = [fact[::2] for fact in graph.triples()[:: facts // 20]], Reasoner(graph)
    return {
        "index": measured(lambda: reasoner.relation(pairs[:1])),
        "classify": measured(lambda: reasoner.classify(pairs, graph_relations=True)),
    }


def hub(degree: int, count: int) -> dict:
    """The memory is the whole process's."""
    graph = random_graph(degree, degree, 20).add((f"e{n}", "in", "hub") for n in range(degree))
    pairs = [(f"e{number}", "hub") for number in range(count)]
    reasoner = Reasoner(graph)
    reasoner.relation(pairs[:1])
    found = measured(lambda: reasoner.classify(pairs, graph_relations=True))
    return found | {"mb": megabytes("VmHWM")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=590_000, help="of the larger graph")
    parser.add_argument("--output", type=Path, default=RESULTS / "calls.json")
    args = parser.parse_args()
    os.environ["PYG_ONESHOT_NO_CACHE"] = "1"
    results = {"hardware": hardware(), "facts": [args.facts // 10, args.facts], "sizes": []}
    with TemporaryDirectory() as folder:
        for facts in results["facts"]:
            write_graph(path := Path(folder) / f"{facts}.tsv", facts / TRIPLES)
            results["sizes"].append(apart(of_size, path) | commands(path))
    small, large = results["sizes"]
    print(f"{'':38}{'seconds':>18}{'growth':>8}{'MB':>18}{'growth':>8}")
    for name in small:
        cells = [(small[name][unit], large[name][unit]) for unit in ("seconds", "mb")]
        row = "".join(f"{a:9.2f}{b:9.2f}{b / max(a, 1e-2):7.1f}x" for a, b in cells)
        print(f"{name.replace('`', ''):38}{row}", flush=True)

    unit = args.facts // 59
    shapes = {
        "sparse": (checking, 20 * unit, 7 * unit),
        "dense": (checking, 20 * unit, unit // 2),
        "200 relations": (many_relations, unit, 200),
        "2,000 relations": (many_relations, 10 * unit, 2000),
        "4,000 relations": (many_relations, 10 * unit, 4000),
        "20,000 relations": (many_relations, 100 * unit, 20_000),
        "one pair": (hub, 10 * unit, 1),
        "500 pairs": (hub, 10 * unit, 500),
    }
    for name, (work, *arguments) in shapes.items():
        results[name] = apart(work, *arguments)
        print(name, json.dumps(results[name]), flush=True)
    args.output.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
