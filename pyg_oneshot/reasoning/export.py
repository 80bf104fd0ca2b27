"""The facts that a curator has accepted."""

import pandas as pd

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.errors import InputError
from pyg_oneshot.io.verdicts import is_placeholder
from pyg_oneshot.reasoning.verdict_loading import Verdicts, check_relation, load_verdicts


def accepted_facts(
    graph: KnowledgeGraph, verdicts: Verdicts, name: str | None = None
) -> pd.DataFrame:
    """Return the accepted pairs as ``head``, ``relation`` and ``tail``, in the graph's labels.

    Args:
        graph: The graph that the verdicts are about.
        verdicts: A file or a DataFrame, with ``head``, ``tail`` and ``verdict``.
        name: The relation's name; by default the one in the column ``relation``. The name of one
            of the graph's relations stands for its label.

    Raises:
        InputError: If ``verdicts`` is about another relation, or if neither names one.
    """
    table = load_verdicts(graph, verdicts)
    if name is None:
        name = table.get_relation()
        if name is None or is_placeholder(name):
            raise InputError(f"{table.source} does not name its relation: give name= (--name)")
    relation = graph.relation_label(name)
    check_relation(graph, table, names=[relation])
    pair_verdicts = table.get_verdicts(graph.saved_entity_index)
    pairs = sorted(pair for pair, verdict in pair_verdicts.items() if verdict == "accept")
    rows = [(graph.entities[head], relation, graph.entities[tail]) for head, tail in pairs]
    return pd.DataFrame(rows, columns=["head", "relation", "tail"])
