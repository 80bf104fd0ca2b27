from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor
from torch_geometric.nn import MessagePassing

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.data.adjacency import count_edge_types
from pyg_oneshot.data.hiding import Relations
from pyg_oneshot.errors import InputError, unknown_label
from pyg_oneshot.nn.conv.encoders import find_encoder, make_encoder
from pyg_oneshot.nn.heads.edge_match_head import EdgeMatchHead
from pyg_oneshot.nn.heads.fixed_metric_head import FixedMetricHead
from pyg_oneshot.nn.heads.learned_metric_head import LearnedMetricHead
from pyg_oneshot.nn.heads.prior_metric_head import PriorMetricHead
from pyg_oneshot.nn.joint_embedding import JointEmbedding
from pyg_oneshot.nn.models.data_input import get_node_ids
from pyg_oneshot.nn.models.pair_model import Graph, PairModel
from pyg_oneshot.nn.path_encoder import Aggregation, PathEncoder
from pyg_oneshot.nn.residual_encoder import ResidualEncoder
from pyg_oneshot.sampler import edge_type_vectors, relation_sequences
from pyg_oneshot.sampler.paths import MAX_LENGTH

#: Heads by name. Each takes the vectors' width.
HEADS: dict[str, Callable[[int], torch.nn.Module]] = {
    "fixed": lambda channels: FixedMetricHead(),
    "learned": LearnedMetricHead,
    "prior": PriorMetricHead,
    "edge-match": EdgeMatchHead,
}


@dataclass(frozen=True)
class ModelSettings:
    """The shape of a :class:`OneShotModel`; the defaults are the paper's Att-FMetric.

    Args:
        channels: Width of every vector.
        neighbors: The most neighbours sampled for an entity.
        path_length: The longest path, up to 3; 0 for no paths.
        paths: Relation sequences kept for a pair.
        path_aggr: How a pair's paths are pooled.
        head: The paper's ``"fixed"`` or ``"learned"`` head, or another key of ``HEADS``.
        entity_vectors: Whether entities have vectors of their own, or only relations do.
        root: Whether an entity's own vector and degree join its neighbours'. Not in the paper.
        product: Whether a pair's vector has the product of its ends. Not in the paper.
        dropout: Share of embeddings and of the residual dropped in training.
        init_std: Deviation of the relation vectors at the start.
        encoder: The neighbour encoder: a key of ``ENCODERS``, or any ``MessagePassing`` layer by
            class or by name.
        entity_std: Deviation of the entity vectors at the start. Most entities are never trained
            on, and at zero they add no noise.
    """

    channels: int = 128
    neighbors: int = 50
    path_length: int = 2
    paths: int = 4
    path_aggr: Aggregation = "attention"
    head: str = "fixed"
    entity_vectors: bool = True
    root: bool = False
    product: bool = False
    dropout: float = 0.5
    init_std: float = 0.05
    encoder: str | type[MessagePassing] = "attention"
    entity_std: float = 0.0

    def __post_init__(self) -> None:
        if self.head not in HEADS:
            raise unknown_label("head", self.head, HEADS)
        find_encoder(self.encoder)
        if min(self.channels, self.neighbors, self.paths) < 1:
            raise InputError("channels, neighbors and paths must each be at least 1")
        if not 0 <= self.path_length <= MAX_LENGTH:
            raise InputError(f"path_length must be from 0 to {MAX_LENGTH}")


class OneShotModel(PairModel):
    """The model of Sun, Zhou and Zong (2021): neighbours and paths make a pair's vector, and a
    head compares it with the examples'.

    Args:
        num_entities: Entities of the graph.
        num_relations: Its relations.
        settings: The model's shape.
        in_channels: Width of the graph's node features, or 0 to read none. A linear map of an
            entity's features is added to its own vector, or stands in for it.
    """

    KIND = "one-shot-model"

    def __init__(
        self,
        num_entities: int,
        num_relations: int,
        settings: ModelSettings | None = None,
        in_channels: int = 0,
    ) -> None:
        settings = settings or ModelSettings()
        d, make = settings.channels, find_encoder(settings.encoder)
        types = count_edge_types(num_relations)
        width = d if settings.entity_vectors or in_channels else 0
        super().__init__(
            num_entities if settings.entity_vectors else None,
            num_relations,
            d,
            make_encoder(make, width, d, num_relations=types, slots=settings.neighbors),
            settings.neighbors,
            settings.dropout,
            (settings.entity_std, settings.init_std),
            in_channels,
        )
        self.settings, encoder = settings, getattr(settings.encoder, "__name__", settings.encoder)
        self.arguments = vars(settings) | {"encoder": encoder, "in_channels": in_channels}
        self.degree = torch.nn.Linear(1, d, bias=False) if settings.root else None
        self.paths = PathEncoder(d, d, settings.path_aggr) if settings.path_length else None
        self.joint = JointEmbedding(d, settings.product)
        self.encoder = ResidualEncoder(d, settings.dropout)
        self.head = HEADS[settings.head](d)

    @classmethod
    def of(cls, graph: Graph, settings: ModelSettings | None = None) -> Self:
        """A model of the size of a ``Data`` or ``KnowledgeGraph``, which reads its ``x`` if any.

        For a batch with ``n_id``, the entity table extends to the largest ``n_id``.
        """
        n_id = get_node_ids(graph)
        graph = KnowledgeGraph.of(graph)
        entity_count = len(graph.entities) if n_id is None else int(n_id.max()) + 1
        width = 0 if graph.x is None else graph.x.size(1)
        return cls(entity_count, len(graph.relations), settings, width)

    @classmethod
    def from_arguments(cls, *sizes: Any, in_channels: int = 0, **settings: Any) -> Self:
        return cls(sizes[0], sizes[1], ModelSettings(**settings), in_channels)

    def with_root(self, graph: Graph, out: Tensor, nodes: Tensor, degree: Tensor) -> Tensor:
        if self.degree is None:
            return out
        out = out + self.degree(degree.to(self.degree.weight).log1p().unsqueeze(1) / 4)
        return out + self.dropout(self.embed(graph, nodes)) if self.embeds_entities else out

    def encode_paths(
        self, graph: Graph, pairs: Tensor, hidden: Tensor | None = None, without: Relations = None
    ) -> Tensor | None:
        if self.paths is None:
            return None
        length, count = self.settings.path_length, self.settings.paths
        sequences = relation_sequences(self.adjacency(graph), pairs, length, count, hidden, without)
        vectors = self.paths(self.relations.weight, sequences.to(self.device))
        if not getattr(self.head, "reads_edges", False):
            return vectors
        edges = edge_type_vectors(self.adjacency(graph), pairs, hidden, without)
        return torch.cat([vectors, edges.to(vectors)], dim=1)

    def combine(self, head: Tensor, tail: Tensor, paths: Tensor | None = None) -> Tensor:
        d = self.channels
        out = self.encoder(self.joint(head, tail, None if paths is None else paths[:, :d]))
        # A pair's direct edges pass by the encoder, to the head that reads them.
        return out if paths is None else torch.cat([out, paths[:, d:]], dim=1)

    def extra_repr(self) -> str:
        return repr(self.settings)
