"""Any ``MessagePassing`` layer as a model's neighbour encoder: finding, making and calling it."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from inspect import signature
from typing import Any

import torch
from torch import Tensor
from torch_geometric import EdgeIndex
from torch_geometric.nn import MessagePassing
from torch_geometric.typing import OptTensor
from torch_geometric.utils import get_num_hops

from pyg_oneshot.errors import InputError, shown, unknown_label
from pyg_oneshot.nn.compatibility import check_message_passing
from pyg_oneshot.nn.conv.ablations import AblatedAttnConv, NoNeighborConv
from pyg_oneshot.nn.conv.cogkr_conv import CogKRConv
from pyg_oneshot.nn.conv.faan_conv import FAANConv
from pyg_oneshot.nn.conv.fsrl_conv import FSRLConv
from pyg_oneshot.nn.conv.gmatching_conv import GMatchingConv
from pyg_oneshot.nn.conv.neighbor_conv import NeighborConv
from pyg_oneshot.nn.conv.padded import PaddedAttnConv, PaddedGMatchingConv
from pyg_oneshot.nn.conv.receptive_field import measure_hop_count
from pyg_oneshot.nn.conv.rel_query_attn_conv import RelQueryAttnConv
from pyg_oneshot.parallel import seeded
from pyg_oneshot.sampler import Neighborhood

Maker = Callable[..., MessagePassing]

#: Neighbour encoders by name. Each takes ``in_channels``, ``out_channels`` and ``edge_dim``.
ENCODERS: dict[str, Maker] = {
    "attention": RelQueryAttnConv,
    "gcn": GMatchingConv,
    "gnn": CogKRConv,
    "fsrl": FSRLConv,
    "faan": FAANConv,
    "padded-attention": PaddedAttnConv,
    "padded-gcn": PaddedGMatchingConv,
    "no-relation-key": partial(AblatedAttnConv, without="relation-key"),
    "no-average-relation": partial(AblatedAttnConv, without="average-relation"),
    "no-relation-values": partial(AblatedAttnConv, without="relation-values"),
    "no-neighbors": NoNeighborConv,
}
# These take a bipartite subgraph and a table of relations, which is much faster.
_OWN = (RelQueryAttnConv, NeighborConv)
# The sample grows exponentially with the depth, so a deeper encoder must declare `num_hops`.
_MAX_MEASURED_HOPS = 4


def find_encoder(encoder: str | type[MessagePassing]) -> Maker:
    """What makes the encoder: a class, a key of ``ENCODERS``, or the name of any defined layer."""
    if isinstance(encoder, type):
        return encoder
    if not isinstance(encoder, str):
        raise InputError(f"give a class or a name, or put {shown(encoder)} in ENCODERS under one")
    known = {kind.__name__: kind for kind in _subclasses(MessagePassing)} | ENCODERS
    if encoder not in known:
        raise unknown_label("encoder", encoder, known)
    return known[encoder]


def make_encoder(make: Maker, in_channels: int, channels: int, **offered: int) -> MessagePassing:
    """The layer, given ``edge_dim`` and the ``offered`` arguments if it takes them."""
    check_message_passing()
    taken, offered = signature(make).parameters, offered | {"edge_dim": channels}
    named = {name: value for name, value in offered.items() if name in taken}
    # A function or a subclass of ours may call edge_dim otherwise, and has it in third place.
    kind = getattr(make, "func", make)
    is_ours = not isinstance(kind, type) or issubclass(kind, _OWN)
    third = [channels] if is_ours and "edge_dim" not in taken and len(taken) > 2 else []
    conv = make(in_channels, channels, *third, **named)
    if not in_channels and getattr(conv, "needs_entities", not isinstance(conv, _OWN)):
        raise InputError(f"the encoder {type(conv).__name__} needs entity_vectors or node features")
    return conv


def reads_root(conv: MessagePassing) -> bool:
    """Whether the layer is to be given the targets' own vectors."""
    if not isinstance(conv, _OWN):
        return True
    return getattr(conv, "reads_root", False) or getattr(conv, "root_weight", False)


def get_hop_count(conv: MessagePassing, *, channels: int, has_features: bool) -> int:
    """Return ``conv.num_hops``, which is measured and set if the encoder does not declare it.

    Args:
        conv: The encoder.
        channels: Width of the node features and of the relation vectors.
        has_features: Whether the encoder is given node features.
    """
    if getattr(conv, "num_hops", None) is None:
        is_builtin = type(conv).forward in (RelQueryAttnConv.forward, NeighborConv.forward)
        conv.num_hops = 1 if is_builtin else _probe_encoder(conv, channels, has_features)
    if not isinstance(conv.num_hops, int) or conv.num_hops < 1:
        raise InputError(f"'num_hops' must be a positive integer (got {shown(conv.num_hops)})")
    return conv.num_hops


def encode(
    conv: MessagePassing,
    hops: Sequence[Neighborhood],
    x: tuple[OptTensor, OptTensor],
    table: Tensor,
    query: OptTensor,
) -> tuple[Tensor, Tensor]:
    """Return the seed nodes' vectors and the first hop's attention, or zeros if there is none.

    Args:
        conv: The encoder.
        hops: The subgraph. The sources of each hop are the targets of the next.
        x: The features of the sources of all hops, and of the seed nodes.
        table: A vector for each edge type.
        query: For an encoder that reads it, a vector for each seed node. With several hops, the
            rows of all sources follow.
    """
    first_hop = hops[0]
    if isinstance(conv, _OWN) and len(hops) == 1:
        edges = EdgeIndex(first_hop.edge_index, sparse_size=first_hop.size, sort_order="col")
        out, (_, alpha) = conv(
            x, edges, table, None, True, edge_type=first_hop.edge_type, query=query
        )
        return out, alpha

    # Not every layer takes a bipartite graph, and self-loops in one would join unrelated nodes.
    # So the seed nodes come first and each hop's sources follow, as in PyG's own loaders.
    source_x, seed_x = x
    features = None if source_x is None or seed_x is None else torch.cat([seed_x, source_x])
    edge_index, edge_type, node_count = _merge_hops(hops)
    if isinstance(conv, _OWN):
        edges = EdgeIndex(edge_index, sparse_size=(node_count, node_count), sort_order="col")
        result = conv(
            (features, features), edges, table, None, True, edge_type=edge_type, query=query
        )
    else:
        available = {
            "edge_attr": table.index_select(0, edge_type),
            "edge_type": edge_type,
            "query": query,
            "return_attention_weights": True,
        }
        parameters = signature(conv.forward).parameters
        options = {name: value for name, value in available.items() if name in parameters}
        result = conv(features, edge_index, **options)

    seed_count = first_hop.size[1]
    edge_count = len(first_hop.edge_type)
    if isinstance(result, Tensor):
        return result[:seed_count], table.new_zeros(edge_count, 1)
    out, (_, alpha) = result
    return out[:seed_count], alpha[:edge_count].unsqueeze(-1).flatten(1)


def _merge_hops(hops: Sequence[Neighborhood]) -> tuple[Tensor, Tensor, int]:
    """Return ``edge_index``, ``edge_type`` and the node count of the hops as one graph."""
    edge_indices = []
    target_offset = 0
    for hop in hops:
        source, target = hop.edge_index
        source_offset = target_offset + hop.size[1]
        edge_indices.append(torch.stack([source + source_offset, target + target_offset]))
        target_offset = source_offset
    edge_type = torch.cat([hop.edge_type for hop in hops])
    return torch.cat(edge_indices, dim=1), edge_type, target_offset + hops[-1].size[0]


@torch.no_grad()
def _probe_encoder(conv: MessagePassing, channels: int, has_features: bool) -> int:
    """Measure the hop count on a copy, so lazy parameters, caches and the RNG are unaffected."""
    device = next((parameter.device for parameter in conv.parameters()), torch.device("cpu"))
    with seeded(0, device):  # Copying PyG's `Linear` initializes a new one.
        probe = deepcopy(conv).float().eval()

    def encode_probe(hops: list[Neighborhood], x: Tensor, table: Tensor) -> Tensor:
        features = (x[1:], x[:1]) if has_features else (None, None)
        query = torch.ones_like(x) if getattr(conv, "reads_pair", False) else None
        with seeded(0, device):
            return encode(probe, hops, features, table, query)[0]

    hop_count = measure_hop_count(
        encode_probe, channels=channels, max_hops=_MAX_MEASURED_HOPS + 1, device=device
    )
    if hop_count is None:
        layers = [module for module in conv.modules() if isinstance(module, MessagePassing)]
        hop_count = max(sum(get_num_hops(layer) == 1 for layer in layers), 1)
    if hop_count > _MAX_MEASURED_HOPS:
        raise InputError(
            f"the encoder {type(conv).__name__} reads more than {_MAX_MEASURED_HOPS} hops: set "
            "its 'num_hops' attribute to the number of hops to sample"
        )
    return hop_count


def _subclasses(kind: Any) -> Iterator[type]:
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
