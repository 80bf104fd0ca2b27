"""Files with a list of nodes and a list of edges, as two lists of records."""

import re
import warnings
from typing import Any

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.headers import candidates, ends
from pyg_oneshot.io.table_formats import flattened
from pyg_oneshot.io.text import File

Records = list[Any]


def graphml(file: File) -> tuple[Records, Records]:
    """The nodes and the edges of GraphML."""
    import networkx

    try:
        with warnings.catch_warnings(action="ignore"):  # such as of a key that has no type
            graph = networkx.parse_graphml(file.text, force_multigraph=True)
    except (SyntaxError, ValueError, LookupError, networkx.NetworkXError) as error:
        raise InputError(f"{file.source} is no valid GraphML: {shown(str(error))}") from error
    except RecursionError:
        raise InputError(f"{file.source} has graphs nested too deeply within nodes") from None
    if graph.number_of_edges() < len(
        re.findall(r"<edge\s", re.sub("(?s)<!--.*?-->", "", file.text))
    ):
        raise InputError(f"{file.source} has edges that share an id, or a graph within a node")
    nodes = [{**graph.graph["node_default"], **own, "~id": n} for n, own in graph.nodes.items()]
    default = {**graph.graph["edge_default"], "directed": graph.is_directed()}
    edges = [{**default, **own, "source": h, "target": t} for h, t, own in graph.edges.data()]
    # APOC and TinkerPop keep the relation under keys of their own.
    label = "label" if any("labels" in node for node in nodes) else "labelE"
    return nodes, _fixed([e | {"~label": e[label]} if label in e else e for e in edges])


def node_link(document: dict[str, Any]) -> tuple[Records, Records] | None:
    """The nodes and the edges of a JSON object, if it has a list of edges."""
    graph = document.get("elements", document)

    def listed(*keys: str) -> Records | None:
        found = (graph.get(key) for key in keys) if isinstance(graph, dict) else ()
        return next((records for records in found if isinstance(records, list)), None)

    if (edges := listed("edges", "links", "relationships", "rels", "triples")) is None:
        return None
    nodes = [n if isinstance(n, dict) else {"id": n} for n in listed("nodes", "entities") or []]
    nodes = [node | {"_labels": node["labels"]} if "labels" in node else node for node in nodes]
    if not all(isinstance(edge, dict) for edge in edges):
        return nodes, edges
    given = [edge.get(end) for edge in edges for end in ("source", "target")]
    are_positions = all(type(end) is int and 0 <= end < len(nodes) for end in given)
    if are_positions and not any(str(node.get("id")).isdecimal() for node in nodes):  # as in D3
        nodes = [{"id": i, **node} for i, node in enumerate(nodes)]
        edges = [e | {end: nodes[e[end]]["id"] for end in ("source", "target")} for e in edges]
    direction = {"directed": False} if graph.get("directed") is False else {}
    return nodes, _fixed([direction | flattened(edge) for edge in edges])


def _fixed(edges: Records) -> Records:
    """With the ends under reserved names too, if an attribute such as ``subject`` is a rival."""
    keys = list({key for edge in edges for key in edge})
    heads = {keys[i].casefold() for i in ends(keys) or candidates(keys, "head")}
    if {"source", "target"} <= set(keys) and not any(key.startswith("source") for key in heads):
        return [{**edge, "~from": edge.get("source"), "~to": edge.get("target")} for edge in edges]
    return edges
