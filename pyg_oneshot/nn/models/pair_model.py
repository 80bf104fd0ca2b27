"""What the models share that turn a pair of entities into a vector, for a head to compare."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding
from torch_geometric.data import Data
from torch_geometric.nn import MessagePassing

from pyg_oneshot.data import Adjacency, KnowledgeGraph
from pyg_oneshot.data.hiding import Relations
from pyg_oneshot.errors import InputError
from pyg_oneshot.nn.conv.encoders import encode, get_hop_count, reads_root
from pyg_oneshot.nn.dropout import Dropout
from pyg_oneshot.nn.models.data_input import build_adjacency, get_entity_rows
from pyg_oneshot.nn.models.labelled_model import LabelledModel
from pyg_oneshot.sampler import Neighborhood, sample_neighbors
from pyg_oneshot.sampler.hops import expand_neighborhood

type Graph = Data | KnowledgeGraph
Ends = tuple[Tensor, Tensor]  # The heads and the tails of some pairs, which broadcast together.


class PairModel(LabelledModel):
    """Encodes entities by their sampled neighbours. A subclass adds :meth:`combine` and ``head``.

    Every call takes a graph: a ``Data`` with ``edge_index`` and ``edge_type``, or a
    ``KnowledgeGraph``. It is sampled on the CPU, and indices may be on any device. In training
    the neighbours are drawn afresh on every call; in eval mode they are always the same.

    Indices refer to the nodes of that graph. If it has ``n_id``, as a batch from PyG's loaders
    does, node ``i`` reads row ``n_id[i]`` of the entity table.

    Args:
        num_entities: Rows of the entity table, or None for a model without one.
        num_relations: Relations; each has a vector for either direction.
        channels: Width of the tables.
        conv: The neighbour encoder. The model samples as many hops as it reads.
        neighbors: The most neighbours sampled for an entity.
        dropout: Share of the tables' numbers dropped in training.
        std: Deviation of the entity and of the relation vectors at the start.
        in_channels: Width of the graph's node features ``x``, or 0 to read none.
    """

    head: Any

    def __init__(
        self,
        num_entities: int | None,
        num_relations: int,
        channels: int,
        conv: MessagePassing,
        neighbors: int,
        dropout: float,
        std: tuple[float, float],
        in_channels: int = 0,
    ) -> None:
        super().__init__(num_entities, num_relations, channels, std)
        self.conv, self.dropout, self.neighbors = conv, Dropout(dropout), neighbors
        self.features = torch.nn.Linear(in_channels, channels, False) if in_channels else None
        self.reads_pair: bool = getattr(conv, "reads_pair", False)
        self._last_data: tuple[Tensor, Tensor, Adjacency] | None = None
        # Measured now, before any hook is registered on the encoder.
        get_hop_count(conv, channels=channels, has_features=self.embeds_entities)

    def forward(
        self, graph: Graph, support: Tensor, query: Tensor, mask: Tensor | None = None
    ) -> Tensor:
        """``[queries, ways]`` logits, from pairs ``[ways, shots, 2]`` and ``[queries, 2]``."""
        examples = self.encode_pairs(graph, support.flatten(0, 1))
        queries = self.encode_pairs(graph, query)
        return self.head(examples.unflatten(0, support.shape[:2]), queries, mask)

    def encode_pairs(
        self, graph: Graph, pairs: Tensor, hidden: Tensor | None = None, without: Relations = None
    ) -> Tensor:
        """``[n, d]`` for ``[n, 2]`` pairs.

        ``hidden`` names for each pair a relation, or -1: the pair is encoded as if that fact
        between its head and tail were not in the graph. Other pairs still see it. No pair
        sees the relations ``without``.
        """
        pairs, count = pairs.cpu().long(), self.adjacency(graph).num_entities
        hidden = torch.full_like(pairs[:, 0], -1) if hidden is None else hidden.cpu()
        # An entity is encoded once, but for the pairs that make a difference to it.
        owner = torch.arange(1, len(pairs) + 1) * ((hidden >= 0) | self.reads_pair)
        keys, position = (owner.unsqueeze(1) * count + pairs).unique(return_inverse=True)
        facts = torch.stack([pairs[:, 0], hidden, pairs[:, 1]], dim=1)
        facts = torch.cat([facts.new_full((1, 3), -1), facts])[keys // count]
        vectors = self.attend(graph, keys % count, facts, without, facts[:, ::2])[0]
        head, tail = (vectors.index_select(0, end) for end in position.to(self.device).unbind(1))
        return self.combine(head, tail, self.encode_paths(graph, pairs, hidden, without))

    def encode_ends(
        self, graph: Graph, groups: Sequence[Ends], without: Relations = None
    ) -> list[Tensor]:
        """``[..., d]`` for each group of pairs, from their ends alone: no paths are read.

        The edges of the relations ``without`` are not shown.
        """
        if self.reads_pair:
            both = [torch.stack(torch.broadcast_tensors(*ends), dim=-1) for ends in groups]
            parts = [end for pairs in both for end in pairs.unbind(-1)]
            nodes = torch.cat([part.flatten() for part in parts])
            pairs = torch.cat([pairs.view(-1, 2) for pairs in both for _ in range(2)])
            position = torch.arange(len(nodes))
        else:
            parts, pairs = [end for ends in groups for end in ends], None
            nodes, position = torch.cat([p.flatten() for p in parts]).unique(return_inverse=True)
        table = self.attend(graph, nodes, without=without, pairs=pairs)[0]
        positions = position.to(self.device).split([part.numel() for part in parts])
        vectors = [
            embedding(at.view(p.shape), table) for at, p in zip(positions, parts, strict=True)
        ]
        return list(map(self.combine, vectors[::2], vectors[1::2], strict=True))

    def attend(
        self,
        graph: Graph,
        nodes: Tensor,
        hidden: Tensor | None = None,
        without: Relations = None,
        pairs: Tensor | None = None,
    ) -> tuple[Tensor, Neighborhood, Tensor]:
        """Each entity's vector, the first hop of its sampled neighbours, and their attention.

        ``hidden`` and ``without`` are as in :func:`~pyg_oneshot.sampler.sample_neighbors`, and
        apply at every hop. ``pairs`` has the pair that each entity is part of, for an encoder
        that reads it.
        """
        seed = int(torch.randint(2**31, ())) if self.training else 0
        nodes = nodes.to(self.device)
        adjacency = self.adjacency(graph)
        hops = [sample_neighbors(adjacency, nodes, self.neighbors, seed, hidden, without)]
        hop_count = get_hop_count(
            self.conv, channels=self.channels, has_features=self.embeds_entities
        )
        if hop_count > 1:
            hops, owners = expand_neighborhood(
                adjacency,
                hops[0],
                hop_count=hop_count,
                limit=self.neighbors,
                seed=seed,
                hidden=hidden,
                without=without,
                disjoint=self.reads_pair,
            )
            if self.reads_pair and pairs is not None:
                pairs = pairs[owners.to(pairs.device)]

        x = root = query = None
        if self.embeds_entities:
            x = self.dropout(self.embed(graph, torch.cat([hop.sources for hop in hops])))
            if hop_count > 1 or reads_root(self.conv):
                root = self.dropout(self.embed(graph, nodes))
            if self.reads_pair and pairs is not None:
                query = self.embed(graph, pairs[:, 1]) - self.embed(graph, pairs[:, 0])
        table = self.dropout(self.relations.weight)
        out, alpha = encode(self.conv, hops, (x, root), table, query)
        return self.with_root(graph, out, nodes, hops[0].degree), hops[0], alpha

    @property
    def embeds_entities(self) -> bool:
        """Whether an entity has a vector before its neighbours are read."""
        return self.entities is not None or self.features is not None

    def embed(self, graph: Graph, nodes: Tensor) -> Tensor:
        """``[n, d]``: the entities' own vectors, plus their transformed node features."""
        parts = []
        if self.entities is not None:
            rows = get_entity_rows(graph, nodes, row_count=self.entities.num_embeddings)
            parts.append(self.entities(rows.to(self.device)))
        if self.features is not None:
            x, width = graph.x, self.features.in_features
            if x is None or x.shape[1:] != (width,):
                raise InputError(f"the model reads node features: x must be [entities, {width}]")
            parts.append(self.features(x[nodes.to(x.device)].to(self.features.weight)))
        return sum(parts[1:], parts[0])

    def adjacency(self, graph: Graph) -> Adjacency:
        """The graph's edges, indexed. A ``Data`` is indexed again only when they have changed."""
        if isinstance(graph, KnowledgeGraph):
            return graph.adjacency
        last = self._last_data
        given = [getattr(graph, key, None) for key in ("edge_index", "edge_type")]
        if not (
            last
            and graph.num_nodes == last[2].num_entities
            and all(map(_same, given, last[:2], strict=True))
        ):
            adjacency = build_adjacency(graph, relation_count=len(self.known_relations))
            last = graph.edge_index.clone(), graph.edge_type.clone(), adjacency
            self._last_data = last
        return last[2]

    def own_logits(self, support: Tensor, query: Tensor) -> Tensor:
        """``[ways, queries]``: the head on each way's own ``[ways, queries, d]`` queries."""
        logits = list(map(self.head, support.unsqueeze(1), query, strict=True))
        return torch.stack(logits).squeeze(2)

    def with_root(self, graph: Graph, out: Tensor, nodes: Tensor, degree: Tensor) -> Tensor:
        """What the neighbours say of each entity, with whatever else the model knows of it."""
        return out

    def encode_paths(
        self, graph: Graph, pairs: Tensor, hidden: Tensor | None = None, without: Relations = None
    ) -> Tensor | None:
        """``[n, d]``, or None for a model without paths."""
        return None

    def combine(self, head: Tensor, tail: Tensor, paths: Tensor | None = None) -> Tensor:
        """The vectors that the head compares, from entity vectors that broadcast together."""
        return torch.cat(torch.broadcast_tensors(head, tail), dim=-1)


def _same(given: object, kept: Any) -> bool:
    return isinstance(given, Tensor) and given.device == kept.device and torch.equal(given, kept)
