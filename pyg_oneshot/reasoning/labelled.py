"""A caller's arguments to indices, and pairs of indices back to a labelled table."""

from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np
import pandas as pd
import torch
from numpy import ndarray
from torch import Tensor

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.data.convert import dataframe_table
from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.pairs import examples_of, pairs_of
from pyg_oneshot.io.verdicts import VerdictTable
from pyg_oneshot.reasoning.known import Known, among
from pyg_oneshot.reasoning.verdict_loading import check_relation


def entity_indices(graph: KnowledgeGraph, labels: str | Iterable[str]) -> Tensor:
    """The indices of one label or name, or of several."""
    several = labels if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels]
    return torch.tensor([graph.entity_index(label) for label in several], dtype=torch.long)


def pair_indices(graph: KnowledgeGraph, pairs: Iterable[Sequence[str]] | pd.DataFrame) -> Tensor:
    """``[n, 2]`` from (head, tail) labels, or from a table with those columns."""
    if isinstance(pairs, pd.DataFrame):
        pairs = pairs_of(dataframe_table(pairs), graph) if len(pairs) else []
    rows = []
    for pair in pairs:
        if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(
                f"expected a list of (head, tail) pairs, and found {shown(pair)} in it"
            )
        rows.append([graph.entity_index(label) for label in pair])
    return torch.tensor(rows, dtype=torch.long).view(-1, 2)


def example_indices(
    graph: KnowledgeGraph, pairs: Iterable[Sequence[str]] | pd.DataFrame
) -> tuple[Tensor, Tensor]:
    """The examples, and the pairs that a table's verdict column marks as wrong."""
    is_table = isinstance(pairs, pd.DataFrame) and len(pairs)
    right, wrong = examples_of(dataframe_table(pairs), graph) if is_table else (pairs, [])
    return pair_indices(graph, right), pair_indices(graph, wrong)


def get_relation_names(graph: KnowledgeGraph, relation: int | None, name: str | None) -> list[str]:
    """Return the labels under which a verdict file is about the requested relation."""
    names = [] if name is None else [graph.relation_label(name)]
    return names if relation is None else [*names, graph.relations[relation]]


def known_of(
    graph: KnowledgeGraph,
    relation: int | None,
    examples: Iterable[Sequence[str]] | None,
    wrong: Iterable[Sequence[str]] | None,
    verdicts: VerdictTable | None,
    name: str | None,
) -> Known:
    """All that a caller says of a relation, which may be one of the graph's or have a ``name``."""
    right, marked = example_indices(graph, () if examples is None else examples)
    refused = pair_indices(graph, () if wrong is None else wrong)
    found = {"accept": right.tolist(), "reject": marked.tolist() + refused.tolist(), "skip": []}
    if verdicts is not None:
        names = get_relation_names(graph, relation, name)
        check_relation(graph, verdicts, names=names, examples=right.tolist())
        for pair, verdict in verdicts.get_verdicts(graph.saved_entity_index).items():
            found[verdict].append(pair)
    accepted, rejected, skipped = (
        np.unique(np.array(pairs, np.int64).reshape(-1, 2), axis=0) for pairs in found.values()
    )
    for pair in rejected[among(rejected, accepted)][:1].tolist():
        both = shown(tuple(map(graph.display, pair)))
        raise InputError(f"{both} is given as wrong, and is also an example of the relation")
    if verdicts is not None and relation is None and not len(accepted):
        raise InputError("no verdict accepts a pair: accept one, or give an example too")
    facts = accepted[:0] if relation is None else graph.pairs(relation).numpy()
    is_rejected = among(facts, rejected)
    return Known(facts[~is_rejected], accepted, rejected, skipped, facts[is_rejected])


def pair_table(
    graph: KnowledgeGraph, pairs: Tensor, **further: ndarray | list[str]
) -> pd.DataFrame:
    """``head`` and ``tail``, each with its name if the graph has names, and further columns."""
    named = any(label in graph.names for label in graph.entities) if graph.names else False
    columns: dict[str, ndarray | list[str]] = {}
    for end, indices in zip(("head", "tail"), pairs.T.tolist(), strict=True):
        columns[end] = [graph.entities[index] for index in indices]
        if named:
            columns[f"{end}_name"] = [graph.display(index) for index in indices]
    # An empty list would make a column of numbers.
    columns |= further
    empty = {
        name: pd.Series(dtype=str) for name, v in columns.items() if isinstance(v, list) and not v
    }
    return pd.DataFrame(columns | empty)


def positive(name: str, value: int) -> int:
    """A caller's count, checked."""
    if not isinstance(value, Integral) or value < 1:
        raise InputError(f"{name} must be at least 1, not {value!r}")
    return int(value)
