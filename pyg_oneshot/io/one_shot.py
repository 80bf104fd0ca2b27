"""The folder layout of NELL-One and Wiki-One."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pyg_oneshot.errors import InputError
from pyg_oneshot.io.facts import Triple
from pyg_oneshot.io.json_values import json_values
from pyg_oneshot.io.labels import clean_label
from pyg_oneshot.io.text import read_text, source_name
from pyg_oneshot.io.triples import read_triples


def read_background(folder: Path) -> list[Triple]:
    """The triples of ``path_graph``, each once, in the file's order."""
    triples = read_triples(folder / "path_graph", header=False, encoding="utf-8")
    return list(dict.fromkeys(triples))


def read_tasks(folder: Path, part: str) -> dict[str, list[tuple[str, str]]]:
    """Each relation's pairs in ``part`` (train, dev or test), the standard support first."""
    with _laid_out(
        folder / f"{part}_tasks.json", "{relation: [[head, relation, tail], ...]}"
    ) as tasks:
        return {
            name: [(clean_label(head), clean_label(tail)) for head, _, tail in rows]
            for name, rows in tasks.items()
        }


def read_candidates(folder: Path) -> dict[str, list[str]]:
    """The entities to rank as each relation's tails."""
    with _laid_out(folder / "rel2candidates.json", "{relation: [entity, ...]}") as candidates:
        return {name: list(map(clean_label, labels)) for name, labels in candidates.items()}


def read_vectors(folder: Path, model: str) -> tuple[dict[str, int], np.ndarray]:
    """Each entity's row, from ``ent2ids``, and the table of numbers in ``entity2vec.MODEL``."""
    path = folder / f"entity2vec.{model}"
    text = read_text(path)
    try:
        table = np.loadtxt(
            io.StringIO(text, newline=None), np.float32, comments=None, ndmin=2, quotechar='"'
        )
    except ValueError as error:
        raise InputError(f"{path} is not a table of numbers: {error}") from error
    if not np.isfinite(table).all():
        raise InputError(f"{path} holds a number that is not finite")
    with _laid_out(folder / "ent2ids", "{entity: row}") as content:
        rows = {clean_label(label): int(row) for label, row in content.items()}
    if not all(0 <= row < len(table) for row in rows.values()):
        raise InputError(f"{folder / 'ent2ids'} names rows beyond the {len(table):,} of {path}")
    return rows, table


@contextmanager
def _laid_out(path: Path, layout: str) -> Iterator[Any]:
    values = list(json_values(read_text(path), source_name(path)))
    try:
        ((_, content),) = values
        yield content
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not laid out as {layout}: {error}") from error
