"""A made-up graph of Wiki-One's size and shape, for measuring speed. It has nothing to learn."""

from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv

ENTITIES, TRIPLES, RELATIONS, HUB = 4_800_000, 5_900_000, 822, 500_000


def write_graph(path: Path, scale: float = 1.0, seed: int = 0) -> None:
    """Every entity is the head of a fact. Tails and relations follow power laws.

    A fact's relation is drawn without regard to its ends, so a hub has nearly every relation.
    That is harder to index than a real hub, which has few.
    """
    rng = np.random.default_rng(seed)
    entities, triples = int(ENTITIES * scale), int(TRIPLES * scale)
    heads = np.concatenate([np.arange(entities), _zipf(rng, entities, triples - entities, 0.6)])
    tails = _zipf(rng, entities, triples, 1.05)
    # The largest hub is cut to size, and its other facts go to any entity.
    spare = np.flatnonzero(tails == 0)[int(HUB * scale) :]
    tails[spare] = rng.integers(1, entities, len(spare))
    label, order = rng.permutation(entities), rng.permutation(triples)
    columns = [
        np.char.add(prefix, numbers[order].astype(str))
        for prefix, numbers in (
            ("Q", label[heads]),
            ("P", _zipf(rng, RELATIONS, triples, 1.0)),
            ("Q", label[tails]),
        )
    ]
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    pyarrow.csv.write_csv(pyarrow.table(columns, names=["h", "r", "t"]), path, options)


def _zipf(rng: np.random.Generator, values: int, count: int, exponent: float) -> np.ndarray:
    below = np.cumsum(np.arange(1, values + 1) ** -exponent)
    return np.searchsorted(below, rng.random(count) * below[-1])
