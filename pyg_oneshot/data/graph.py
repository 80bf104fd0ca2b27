"""A knowledge graph with its labels: the one place where labels become indices."""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from pyg_oneshot.data import convert
from pyg_oneshot.data.adjacency import Adjacency, is_backward, relation_of
from pyg_oneshot.data.lookup import Lookup
from pyg_oneshot.errors import InputError, local_name, short_address, shown
from pyg_oneshot.io.facts import Facts
from pyg_oneshot.io.header_row import Columns
from pyg_oneshot.io.labels import LabelRows, clean_label
from pyg_oneshot.io.triples import Paths, read_facts
from pyg_oneshot.progress import stage

if TYPE_CHECKING:
    import networkx
    import pandas
    from torch_geometric.data import Data, HeteroData


class KnowledgeGraph:
    """Labelled facts. A graph never changes; methods that alter it return a new one.

    Args:
        entities: Labels in index order.
        relations: Labels in index order.
        facts: ``[n, 3]`` indices of head, relation and tail, each fact once.
        names: A readable name for some or all entity labels, and in RDF for relations too.
        types: The types of some or all entity labels.
        skipped_literals: How many RDF statements were left out for having a literal value.
        x: ``[entities, d]`` node features, which the paper's model can read.
        relation_names: A readable name for some relations, whose ids may be entities' too.
        files: The ``file``, ``layout`` and ``columns`` of each file that it was read from.
    """

    def __init__(
        self,
        entities: Sequence[str],
        relations: Sequence[str],
        facts: Tensor,
        names: Mapping[str, str] | None = None,
        types: Mapping[str, Sequence[str]] | None = None,
        skipped_literals: int = 0,
        x: Tensor | None = None,
        relation_names: Mapping[str, str] | None = None,
        files: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        self.entities = list(entities)
        self.relations = list(relations)
        self.facts = facts
        self.names = dict(names or {})
        self.types = dict(types or {})
        self.skipped_literals = skipped_literals
        self.x = x
        # Entities and relations are often both numbered from 0.
        shared = (
            label for label in self.relations if label in self.names and not label.isdecimal()
        )
        self.relation_names = {label: self.names[label] for label in shared}
        self.relation_names |= relation_names or {}
        self.files = list(files)

    @classmethod
    def read(
        cls,
        path: Paths,
        entities: Paths | None = None,
        *,
        columns: Columns | None = None,
        delimiter: str | None = None,
        header: bool | None = None,
        encoding: str | None = None,
    ) -> KnowledgeGraph:
        """Read a table, a workbook, Parquet, JSON, GraphML or RDF, compressed or not.

        Args:
            path: A file of facts, a list of them, or a folder with train, valid and test files.
            entities: A table of ids with a name and types, or a list of such tables.
            columns: The head, relation and tail columns, by name or by position from 1.
                ``"relation=NAME"`` in the middle gives every row that relation, and
                ``"COLUMN=TYPE"`` for the head and the tail gives their ids a type.
            delimiter: One character, or ``tab``, ``comma``, ``semicolon``, ``pipe`` or ``space``.
            header: Whether the table has a header row.
            encoding: That of the files without a byte order mark; by default UTF-8.

        The last four are needed only where a message asks for them. A large file is parsed once:
        its facts are kept in the cache folder, under a hash of its content.
        """
        options: dict[str, Any] = {"columns": columns, "delimiter": delimiter, "header": header}
        with stage("reading the graph"):
            facts = read_facts(path, entities, encoding=encoding, cache=True, **options)
            return cls._from_facts(facts)

    @classmethod
    def from_triples(cls, triples: Iterable[Sequence[str]]) -> KnowledgeGraph:
        """Build from (head, relation, tail) labels. Their order makes no difference."""
        return cls._from_facts(Facts(convert.clean_triples(triples)))

    @classmethod
    def from_dataframe(
        cls, frame: pandas.DataFrame, *, columns: Columns | None = None
    ) -> KnowledgeGraph:
        """Build from a DataFrame with one fact a row; ``columns`` is as in ``read``."""
        return cls._from_facts(convert.dataframe_facts(frame, columns))

    @classmethod
    def from_networkx(cls, graph: networkx.Graph, relation: str = "relation") -> KnowledgeGraph:
        """Build from a networkx graph whose edges have the attribute ``relation`` or a text key.

        An undirected edge is a fact each way. Nodes may have a ``name``, and ``type`` or ``types``.
        """
        return cls._from_facts(convert.networkx_facts(graph, relation))

    @classmethod
    def from_data(
        cls,
        data: Data | HeteroData,
        entities: Sequence[str] | Mapping[str, Sequence[str]] | None = None,
        relations: Sequence[str] | None = None,
    ) -> KnowledgeGraph:
        """Build from PyG's ``Data`` with ``edge_type``, or from ``HeteroData``.

        Args:
            data: Node ``i`` of a ``Data`` stays entity ``i``. The node types of a ``HeteroData``
                become types, and the middle parts of its edge types become relations; one that
                several edge types share gets their ends, as in ``movie to actor``. Node features
                are kept as ``x``; those of each node type get columns of their own.
            entities: A label for each node; for ``HeteroData``, a list for each node type.
                Without them, the labels are ``"7"`` or ``"author:7"``.
            relations: A label for each value of a ``Data``'s ``edge_type``.
        """
        from torch_geometric.data import Data, HeteroData

        if isinstance(data, Data) and not isinstance(entities, Mapping):
            entities, relations, facts, types, x = convert.data_facts(data, entities, relations)
        elif (
            isinstance(data, HeteroData) and isinstance(entities, Mapping | None) and not relations
        ):
            entities, relations, facts, types, x = convert.hetero_data_facts(data, entities)
        else:
            raise InputError(
                "from_data takes a Data, with lists of entities and relations, "
                "or a HeteroData, with a list of entities for each node type"
            )
        return cls(entities, relations, _distinct_rows(facts.numpy()), types=types, x=x)

    @classmethod
    def of(cls, graph: KnowledgeGraph | Data | HeteroData) -> KnowledgeGraph:
        """The graph itself, or :meth:`from_data` of a PyG one."""
        return graph if isinstance(graph, KnowledgeGraph) else cls.from_data(graph)

    @classmethod
    def _from_facts(cls, facts: Facts) -> KnowledgeGraph:
        entities, relations, indices = _indexed(facts.triples, facts.entities)
        described = facts.names, facts.types, facts.skipped_literals
        rows = _distinct_rows(indices)
        return cls(entities, relations, rows, *described, None, facts.relation_names, facts.files)

    def __repr__(self) -> str:
        counts = {"entities": len(self.entities), "relations": len(self.relations)}
        counts["triples"] = len(self.facts)
        extras = {"names": len(self.names), "types": len(self._members)}
        extras["skipped_literals"] = self.skipped_literals
        counts |= {key: count for key, count in extras.items() if count}
        return f"KnowledgeGraph({', '.join(f'{key}={n}' for key, n in counts.items())})"

    @property
    def piped(self) -> bool:
        """Whether any of it came through a pipe. Nothing of it is then kept in the cache."""
        return any(file["pipe"] for file in self.files)

    @cached_property
    def adjacency(self) -> Adjacency:
        """The facts and their inverses as compressed sparse rows."""
        return Adjacency(self.facts, len(self.entities), len(self.relations))

    def triples(self) -> list[tuple[str, str, str]]:
        """Each fact once, as (head, relation, tail) labels."""
        entities, relations = self.entities, self.relations
        return [(entities[h], relations[r], entities[t]) for h, r, t in self.facts.tolist()]

    def __contains__(self, label: object) -> bool:
        """Whether an entity has this label or name."""
        return label in self._entity_lookup

    def entity_index(self, label: str) -> int:
        """The index of the entity with this label or name."""
        return self._entity_lookup.index(label)

    def saved_entity_index(self, label: str) -> int:
        """The same for a label that a spreadsheet may have saved as a number: ``7`` for ``007``."""
        if label not in self and len(same := self._numbers.get(_number(label), [])) == 1:
            return same[0]
        return self.entity_index(label)

    def relation_label(self, name: str) -> str:
        """The label of the relation with this label or name, or the name itself for a new one."""
        short = {label: short_address(label) for label in self.relations}
        index = Lookup("relation", self.relations, self.relation_names, short).find(name)
        return clean_label(name, "name") if index is None else self.relations[index]

    def relation_index(self, label: str) -> int:
        """The index of the relation with this label or name."""
        return self._relation_lookup.index(label)

    def display(self, index: int) -> str:
        """An entity's name if it has one, and otherwise its label."""
        return self.names.get(self.entities[index], self.entities[index])

    def display_relation(self, index: int) -> str:
        """A relation's name if it has one, and otherwise its label."""
        return self.relation_names.get(self.relations[index], self.relations[index])

    def display_type(self, kind: str) -> str:
        """A type's name if it has one, and otherwise the last part of its label."""
        return self.names.get(kind) or local_name(kind)

    def display_types(self, index: int) -> list[str]:
        """The names of an entity's types."""
        return list(map(self.display_type, self.types.get(self.entities[index], ())))

    def display_step(self, edge_type: int, target: int) -> str:
        """An edge as ``[relation]→ target``, or as ``←[relation] target`` against a fact."""
        relation = short_address(self.display_relation(relation_of(edge_type)))
        arrow = f"←[{relation}]" if is_backward(edge_type) else f"[{relation}]→"
        return f"{arrow} {short_address(self.display(target))}"

    def display_facts(self, index: int, count: int) -> list[str]:
        """Some of an entity's edges. The relations it has fewest of tell most, so go first."""
        own = slice(*self.adjacency.rowptr[index : index + 2])
        edge_types, targets = self.adjacency.edge_type[own], self.adjacency.target[own]
        order = edge_types.argsort(kind="stable")
        edge_types, targets = edge_types[order], targets[order]
        turn = np.arange(len(order)) - edge_types.searchsorted(edge_types)
        rows = np.lexsort((is_backward(edge_types), np.bincount(edge_types)[edge_types], turn))
        rows = rows[:count]
        return list(
            map(self.display_step, edge_types[rows].tolist(), targets[rows].tolist(), strict=True)
        )

    def details(self, index: int) -> str:
        """A type and two facts, to tell an entity from others of its name."""
        return "; ".join([*self.display_types(index)[:1], *self.display_facts(index, 2)])

    def of_type(self, type: str) -> Tensor:
        """The ascending indices of a type's entities. An RDF class may go by its name."""
        if not self._members:
            raise InputError(
                f"no entity has the type {shown(type)}, because the graph has no types: "
                "give a file of ids, names and types with entities= (--entities)"
            )
        kinds = list(self._members)
        lookup = Lookup("type", kinds, self.names, {kind: local_name(kind) for kind in kinds})
        if lookup.find(type) is None and len(kinds) <= 10:
            listed = ", ".join(map(shown, sorted(kinds)))
            raise InputError(f"unknown type {shown(type)}; the graph has {listed}")
        return torch.tensor(self._members[kinds[lookup.index(type)]])

    def pairs(self, relation: int) -> Tensor:
        """``[n, 2]`` heads and tails of a relation's facts."""
        order, relations = self._by_relation
        start, end = (relations.searchsorted(int(relation), side) for side in ("left", "right"))
        return self.facts[order[start:end]][:, [0, 2]]

    def relation_sizes(self) -> Tensor:
        """``[relations]``: how many facts each has."""
        return self.facts[:, 1].bincount(minlength=len(self.relations))

    def keeping(self, mask: Tensor) -> KnowledgeGraph:
        """The graph with only the facts under ``mask``; every label keeps its index."""
        return self.with_facts(self.facts[mask])

    def add(self, triples: Iterable[Sequence[str]]) -> KnowledgeGraph:
        """The graph with these facts too, given by label or name.

        Every label keeps its index, and new ones follow in sorted order.
        """
        added_entities, added_relations, added = _indexed(convert.clean_triples(triples), [])
        entities, entity = self._entity_lookup.extended(added_entities)
        relations, relation = self._relation_lookup.extended(added_relations)
        for column, indices in enumerate([entity, relation, entity]):
            added[:, column] = np.array(indices, dtype=np.int64)[added[:, column]]
        rows = np.concatenate([self.facts.cpu().numpy(), added])
        return self.with_facts(_distinct_rows(rows), entities, relations)

    def to_dataframe(self) -> pandas.DataFrame:
        """One fact a row, in the columns ``head``, ``relation`` and ``tail``."""
        import pandas

        entities, relations = (pandas.Series(own).array for own in (self.entities, self.relations))
        head, relation, tail = self.facts.cpu().numpy().T
        return pandas.DataFrame(
            {"head": entities[head], "relation": relations[relation], "tail": entities[tail]}
        )

    def to_networkx(self) -> networkx.MultiDiGraph:
        """Nodes with ``name`` and ``types`` where known, and edges with ``relation``."""
        import networkx

        graph = networkx.MultiDiGraph()
        for label in self.entities:
            known = {"name": self.names.get(label), "types": list(self.types.get(label, []))}
            graph.add_node(label, **{key: value for key, value in known.items() if value})
        graph.add_edges_from((h, t, r, {"relation": r}) for h, r, t in self.triples())
        return graph

    def to_data(self) -> Data:
        """A ``Data`` with ``edge_index``, ``edge_type``, ``entities``, ``relations`` and ``x``."""
        from torch_geometric.data import Data

        return Data(
            x=self.x,
            edge_index=self.facts[:, [0, 2]].t().contiguous(),
            edge_type=self.facts[:, 1].clone(),
            num_nodes=len(self.entities),
            entities=list(self.entities),
            relations=list(self.relations),
        )

    def with_facts(
        self, facts: Tensor, entities: list[str] | None = None, relations: list[str] | None = None
    ) -> KnowledgeGraph:
        """The graph with other facts, and perhaps further labels. New entities' ``x`` is zero."""
        entities, relations, x = entities or self.entities, relations or self.relations, self.x
        if x is not None and len(entities) > len(x):
            x = torch.cat([x, x.new_zeros(len(entities) - len(x), *x.shape[1:])])
        described = self.names, self.types, self.skipped_literals, x, self.relation_names
        return KnowledgeGraph(entities, relations, facts, *described, self.files)

    @cached_property
    def _by_relation(self) -> tuple[Tensor, np.ndarray]:
        relations, order = self.facts[:, 1].sort(stable=True)
        return order, relations.cpu().numpy()

    @cached_property
    def _entity_lookup(self) -> Lookup:
        return Lookup("entity", self.entities, self.names, details=self.details)

    @cached_property
    def _numbers(self) -> dict[Decimal | None, list[int]]:
        numbers: dict[Decimal | None, list[int]] = {}
        for index, label in enumerate(self.entities):
            if (number := _number(label)) is not None:
                numbers.setdefault(number, []).append(index)
        return numbers

    @cached_property
    def _relation_lookup(self) -> Lookup:
        return Lookup("relation", self.relations, self.relation_names)

    @cached_property
    def _members(self) -> dict[str, list[int]]:
        members: dict[str, list[int]] = {}
        for index, label in enumerate(self.entities if self.types else []):
            for kind in self.types.get(label, []):
                members.setdefault(kind, []).append(index)
        return members


def _number(label: str) -> Decimal | None:
    return Decimal(label) if re.fullmatch(r"[+-]?[0-9]+(\.[0-9]+)?", label) else None


def _indexed(triples: LabelRows, listed: list[str]) -> tuple[list[str], list[str], np.ndarray]:
    """The sorted entities, with those ``listed``; the sorted relations; the triples as indices."""
    codes = np.asarray(triples.codes).reshape(-1, 3)
    entities, ends = _sorted_labels(triples.labels, codes[:, ::2], listed)
    relations, middle = _sorted_labels(triples.labels, codes[:, 1], [])
    return entities, relations, np.stack([ends[:, 0], middle, ends[:, 1]], axis=1)


def _sorted_labels(
    labels: list[str], codes: np.ndarray, listed: list[str]
) -> tuple[list[str], np.ndarray]:
    """The labels that ``codes`` use or that are listed, sorted, and the codes as their indices."""
    is_used = np.zeros(len(labels), bool)
    is_used[codes] = True
    chosen = np.array(labels, object)[is_used]
    if listed:
        chosen = np.r_[chosen, np.array(list(set(listed).difference(chosen)), object)]
    # A large file's labels are sorted already, which this kind of sort sees in one pass.
    order = chosen.argsort(kind="stable")
    indices = np.zeros(len(labels), dtype=np.int32)
    indices[is_used] = order.argsort(kind="stable")[: is_used.sum()]
    return chosen[order].tolist(), indices[codes].astype(np.int64)


def _distinct_rows(rows: np.ndarray) -> Tensor:
    """Each row once, sorted. As one number each, they sort many times faster than as rows."""
    if not len(rows):
        raise InputError("the graph is empty: it needs at least one (head, relation, tail) fact")
    sizes = tuple(rows.max(axis=0) + 1)
    keys = np.sort(np.ravel_multi_index(tuple(rows.T), sizes))
    keys = keys[np.r_[True, keys[1:] != keys[:-1]]]
    return torch.from_numpy(np.stack(np.unravel_index(keys, sizes), axis=1))
