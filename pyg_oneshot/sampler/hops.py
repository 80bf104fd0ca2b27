"""Multi-hop neighbor sampling, with each seed node's hidden fact masked at every hop."""

import torch
from torch import Tensor

from pyg_oneshot.data.adjacency import Adjacency
from pyg_oneshot.data.hiding import Relations
from pyg_oneshot.sampler.neighbors import Neighborhood, sample_neighbors

_SHARED = -1


def expand_neighborhood(
    adjacency: Adjacency,
    first_hop: Neighborhood,
    *,
    hop_count: int,
    limit: int = 50,
    seed: int = 0,
    hidden: Tensor | None = None,
    without: Relations = None,
    disjoint: bool = False,
) -> tuple[list[Neighborhood], Tensor]:
    """Extend a result of :func:`sample_neighbors` to ``hop_count`` hops.

    The sources of each hop are the targets of the next. An entity is a separate node at each
    depth, so a seed node's subgraph does not depend on the other seed nodes. Seed nodes share a
    node unless the subgraph below it could contain the hidden fact of one of them.

    Args:
        adjacency: The graph.
        first_hop: The sampled neighbors of the seed nodes.
        hop_count: The number of hops, including ``first_hop``.
        limit: As given to :func:`sample_neighbors` for ``first_hop``.
        seed: The same.
        hidden: The same: ``[seed nodes, 3]`` facts, with relation -1 for none.
        without: The same.
        disjoint: Whether seed nodes share no node at all.

    Returns:
        The hops, and for the seed nodes and then the sources of each hop, the index of the seed
        node that owns the node, or -1 for a shared node.
    """
    device = first_hop.sources.device
    seed_count = first_hop.size[1]
    no_fact = torch.full((1, 3), -1, device=device)
    facts = no_fact.expand(seed_count, 3) if hidden is None else hidden.to(no_fact)
    facts = torch.cat([facts, no_fact])  # The last row is that of `_SHARED`.

    hops = []
    owners = [torch.arange(seed_count, device=device)]
    hop = first_hop
    for remaining_hops in reversed(range(hop_count)):
        source, target = hop.edge_index
        entity = hop.sources[source]
        owner = owners[-1][target]
        if not disjoint:
            is_private = _can_reach_fact(entity, facts[owner], remaining_hops)
            owner = owner.where(is_private, _SHARED)
        keys = (owner + 1) * adjacency.num_entities + entity
        keys, source = keys.unique(return_inverse=True)
        hop = hop._replace(
            sources=keys % adjacency.num_entities,
            edge_index=torch.stack([source, target]),
            size=(len(keys), hop.size[1]),
        )
        hops.append(hop)
        owners.append(keys // adjacency.num_entities - 1)
        if remaining_hops:
            hop = sample_neighbors(adjacency, hop.sources, limit, seed, facts[owners[-1]], without)
    return hops, torch.cat(owners)


def _can_reach_fact(entities: Tensor, facts: Tensor, hop_count: int) -> Tensor:
    """Return whether the ``hop_count``-hop subgraph of each entity could contain its fact."""
    head, relation, tail = facts.unbind(1)
    if hop_count == 1:
        return (relation >= 0) & ((entities == head) | (entities == tail))
    return (relation >= 0) & (hop_count > 1)
