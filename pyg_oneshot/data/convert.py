"""Facts from Python's own containers, pandas, networkx and PyG."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from pyg_oneshot.errors import InputError, shown, unknown_label
from pyg_oneshot.io.edges import ROLES
from pyg_oneshot.io.entities import split_types
from pyg_oneshot.io.facts import Facts
from pyg_oneshot.io.header_row import Columns
from pyg_oneshot.io.headers import is_default_name, named_roles
from pyg_oneshot.io.labels import LabelRows, as_text, clean_label
from pyg_oneshot.io.tables import Table, is_blank
from pyg_oneshot.io.triple_table import table_facts

if TYPE_CHECKING:
    import networkx
    import pandas
    from torch_geometric.data import Data, HeteroData

# Entities, relations, [n, 3] indices into them, the entities' types, and their features.
Indexed = tuple[list[str], list[str], Tensor, dict[str, list[str]], Tensor | None]


def clean_triples(triples: Iterable[Sequence[Any]]) -> LabelRows:
    """Rows of three values as labels, or the error that names the first bad row."""
    if isinstance(triples, str) or not isinstance(triples, Iterable) or hasattr(triples, "columns"):
        raise InputError(
            f"expected (head, relation, tail) triples, not a {type(triples).__name__}; "
            "for a file use read, and for a DataFrame from_dataframe"
        )
    result = LabelRows(3)
    for number, row in enumerate(triples.tolist() if isinstance(triples, Tensor) else triples, 1):
        if (type(row) not in (tuple, list) and not _is_row(row)) or len(row) != 3:
            raise InputError(f"triple {number} is not (head, relation, tail): {shown(row)}")
        try:
            result.append(map(as_text, row))
        except InputError as error:
            raise InputError(f"triple {number}: {error}, in {shown(row)}") from None
    return result


def _is_row(row: object) -> bool:
    return hasattr(row, "__len__") and not isinstance(row, str | bytes | Mapping | Set)


def dataframe_table(frame: pandas.DataFrame) -> Table:
    """A DataFrame's rows, with None for a missing value."""
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    return Table.from_values("the DataFrame", frame, rows, "DataFrame")


def dataframe_facts(frame: pandas.DataFrame, columns: Columns | None) -> Facts:
    """The rows of a DataFrame, whose columns are recognised as those of a file are."""
    labels, positions = list(frame), range(1, frame.shape[1] + 1)
    # Numbers are positions from 1, as in a file. Those that cannot be are the frame's labels.
    if columns is not None and set(columns) <= set(labels) and not set(columns) <= set(positions):
        columns = [labels.index(name) + 1 for name in columns]
    table = dataframe_table(frame)
    _check_header_position(table, is_chosen=columns is not None)
    try:
        return table_facts(table, columns)
    except InputError as error:
        if " is missing, in " not in str(error) and " is not text " not in str(error):
            raise
        raise InputError(
            f"{error}; pandas keeps labels like NA and 1.50 with dtype=str, keep_default_na=False"
        ) from None


def _check_header_position(table: Table, *, is_chosen: bool) -> None:
    """Raise `InputError` if pandas read a file's header as a row, or its first fact as a header."""
    header = table.header or []
    first_row = [str(cell) for cell in table.top[0][1]]
    if all(map(is_default_name, header)):
        later = {str(cell) for _, cells in table.top[1:] for cell in cells}
        if len(named_roles(first_row, ROLES)) == 3 and later.isdisjoint(first_row):
            raise table.error(
                f"{shown(first_row)} is a header, not a fact; read the file with header=0",
                table.top[0][0],
            )
        return
    is_unknown_header = len(header) == 3 and not is_chosen and not named_roles(header, ROLES)
    if is_unknown_header and any(header[1] == str(cells[1]) for _, cells in table.top):
        raise table.error(
            f"the column names {shown(header)} look like a fact; read the file with "
            "header=None, or confirm the header with columns=[1, 2, 3]"
        )


def networkx_facts(graph: networkx.Graph, relation: str) -> Facts:
    """The edges of a networkx graph, with its nodes' ``name`` and ``type`` or ``types``."""
    labels = {node: clean_label(str(node), "node") for node in graph}
    facts = Facts(entities=_distinct(list(labels.values()), "node"))
    for node, attributes in graph.nodes(data=True):
        if not is_blank(attributes.get("name")):
            facts.names[labels[node]] = clean_label(attributes["name"], "name")
        if types := split_types(attributes.get("types", attributes.get("type"))):
            facts.types[labels[node]] = types

    edges = graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True)
    for head, tail, *key, attributes in edges:
        # networkx numbers parallel edges itself, so only a key that is text can be a relation.
        value = attributes.get(relation, key[0] if key and isinstance(key[0], str) else None)
        if value is None:
            raise InputError(
                f"the edge {shown((head, tail))} has no attribute {shown(relation)}, only "
                f"{shown(list(attributes))}; name the one that holds the relation with relation="
            )
        label = clean_label(value, "relation")
        facts.triples.append((labels[head], label, labels[tail]))
        if not graph.is_directed():
            facts.triples.append((labels[tail], label, labels[head]))
    return facts


def check_edge_attributes(data: Data) -> None:
    """Raise ``InputError`` if ``data`` lacks ``edge_index`` or ``edge_type``."""
    if "edge_index" not in data or "edge_type" not in data:
        raise InputError("the Data needs edge_index and edge_type, the relation of each edge")


def data_facts(
    data: Data, entities: Sequence[str] | None, relations: Sequence[str] | None
) -> Indexed:
    """The edges of a ``Data``. Nodes and edge types keep their indices."""
    check_edge_attributes(data)
    edges, kinds = _edges(data.edge_index), data.edge_type
    if not isinstance(kinds, Tensor) or kinds.is_floating_point() or kinds.shape != edges[0].shape:
        raise InputError(f"edge_type must be a tensor of {edges.size(1)} integers, one an edge")
    kinds = kinds.cpu().long()
    entities = _given(entities, data, "entities") or _get_default_labels(data, edges)
    relations = _given(relations, data, "relations") or _numbered(_past(kinds))
    if (count := _count(data, edges)) != len(entities) and _is_counted(data):
        raise InputError(f"the Data has {count} nodes but {len(entities)} entity labels")
    _check_range(edges, len(entities), "edge_index", "entities")
    _check_range(kinds, len(relations), "edge_type", "relations")
    facts = torch.stack([edges[0], kinds, edges[1]], dim=1)
    return entities, relations, facts, {}, _features(data.x, len(entities))


def hetero_data_facts(data: HeteroData, entities: Mapping[str, Sequence[str]] | None) -> Indexed:
    """The edges of a ``HeteroData``. Entities follow ``node_types``, as in ``to_homogeneous``."""
    edges = {kind: _edges(data[kind].get("edge_index")) for kind in data.edge_types}
    labels: list[str] = []
    spans: dict[str, tuple[int, int]] = {}  # where each node type starts, and how many it has
    types: dict[str, list[str]] = {}
    blocks = []
    for node_type in dict.fromkeys([*data.node_types, *(k[i] for k in edges for i in (0, 2))]):
        ends = [e[i // 2] for k, e in edges.items() for i in (0, 2) if k[i] == node_type]
        store = data[node_type] if node_type in data.node_types else {}
        count = _count(store, torch.cat([*ends, torch.empty(0, dtype=torch.long)]))
        own = (entities or {}).get(node_type, [f"{node_type}:{i}" for i in range(count)])
        if len(own) < count:
            raise InputError(f"{shown(node_type)} has {count} nodes but {len(own)} entity labels")
        spans[node_type] = len(labels), len(own)
        labels += map(clean_label, own)
        types |= {label: [node_type] for label in labels[spans[node_type][0] :]}
        x = _features(store.get("x"), len(own))
        blocks.append(torch.empty(len(own), 0) if x is None else x.cpu().float())

    for node_type in entities or {}:
        if node_type not in spans:
            raise unknown_label("node type", node_type, spans)

    uses = Counter(clean_label(relation) for _, relation, _ in edges)
    named = {k: clean_label(" ".join(k) if uses[clean_label(k[1])] > 1 else k[1]) for k in edges}
    relations = sorted(_distinct(list(named.values()), "relation"))
    facts = [torch.empty(0, 3, dtype=torch.long)]
    for (source, relation, target), (heads, tails) in edges.items():
        _check_range(heads, spans[source][1], "edge_index", f"{shown(source)} nodes")
        _check_range(tails, spans[target][1], "edge_index", f"{shown(target)} nodes")
        kinds = torch.full_like(heads, relations.index(named[source, relation, target]))
        facts.append(torch.stack([heads + spans[source][0], kinds, tails + spans[target][0]], 1))
    x = torch.block_diag(*blocks) if any(block.numel() for block in blocks) else None
    return _distinct(labels, "entity"), relations, torch.cat(facts), types, x


def _features(x: object, count: int) -> Tensor | None:
    """``x`` as a row of numbers for each node, if it is that."""
    if not isinstance(x, Tensor) or x.shape[:1] != (count,) or not x.numel():
        return None
    return x.to_dense().reshape(count, -1)


def _edges(edge_index: object) -> Tensor:
    if (
        not isinstance(edge_index, Tensor)
        or edge_index.is_floating_point()
        or edge_index.shape[:-1] != (2,)
    ):
        raise InputError("edge_index must be a [2, edges] tensor of integers")
    as_tensor = getattr(edge_index, "as_tensor", None)  # PyG's EdgeIndex
    return (as_tensor() if as_tensor else edge_index).cpu().long()


def _count(store: Any, indices: Tensor) -> int:
    """PyG's count of the nodes, or one past the last that an edge has."""
    with warnings.catch_warnings(action="ignore"):  # PyG warns where it has to guess.
        return getattr(store, "num_nodes", None) or _past(indices)


def _is_counted(data: Data) -> bool:
    """Whether PyG's count comes from more than the edges, which need not reach every node."""
    without_edges = data.__class__.from_dict({k: v for k, v in data if "edge" not in k})
    return bool(_count(without_edges, torch.empty(0)))


def _past(indices: Tensor) -> int:
    return int(indices.max()) + 1 if indices.numel() else 0


def _get_default_labels(data: Data, edges: Tensor) -> list[str]:
    """Number the nodes. Those of a sampled batch keep the numbers in ``n_id``, if distinct."""
    node_count = _count(data, edges)
    n_id = data.get("n_id")
    if isinstance(n_id, Tensor) and n_id.shape == n_id.unique().shape == (node_count,):
        return [str(number) for number in n_id.tolist()]
    return _numbered(node_count)


def _numbered(count: int) -> list[str]:
    return [str(i) for i in range(count)]


def _given(labels: Sequence[str] | None, data: Data, key: str) -> list[str]:
    labels = getattr(data, key, []) if labels is None else labels
    return _distinct([clean_label(label) for label in labels], key)


def _distinct(labels: list[str], kind: str) -> list[str]:
    seen: set[str] = set()
    for label in labels:
        if label in seen:
            raise InputError(f"the label {shown(label)} is given twice ({kind}): they must differ")
        seen.add(label)
    return labels


def _check_range(indices: Tensor, count: int, name: str, what: str) -> None:
    outside = indices[(indices < 0) | (indices >= count)]
    if len(outside):
        raise InputError(f"{name} holds {int(outside[0])}, but there are {count} {what}")
