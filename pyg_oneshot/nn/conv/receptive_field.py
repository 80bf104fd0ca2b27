"""Measurement of the number of hops that a neighbor encoder reads."""

from collections.abc import Callable

import torch
from torch import Tensor

from pyg_oneshot.sampler import Neighborhood

#: Maps sampled hops, node features and an edge type table to the output of the seed nodes.
type EncodeFn = Callable[[list[Neighborhood], Tensor, Tensor], Tensor]


def measure_hop_count(
    encode_fn: EncodeFn, *, channels: int, max_hops: int, device: torch.device
) -> int | None:
    """Return the largest distance, from 1 to ``max_hops``, at which an input changes the output.

    The encoder runs on a path graph, with NaN as the features of one node and of its outgoing
    edge. Unlike a gradient, NaN passes through zero weights and inactive ReLUs. Counting
    submodules would miss ``SGConv(K=2)``, and counting ``propagate`` calls would count one hop
    for each relation of ``RGCNConv``.

    Returns None if the output changes even when the first edge of the path is removed, as it does
    under graph-level normalization.
    """

    def encode_path(nan_distance: int | None, *, is_connected: bool = True) -> Tensor:
        x = torch.linspace(-1, 1, (max_hops + 1) * channels, device=device).view(-1, channels)
        table = x[:2].clone()
        table[1] = torch.nan
        if nan_distance is not None:
            x[nan_distance] = torch.nan
        hops = [
            _build_hop(
                edge_count=int(is_connected or distance > 1),
                edge_type=int(distance == nan_distance),
                device=device,
            )
            for distance in range(1, max_hops + 1)
        ]
        return encode_fn(hops, x, table)

    def changes_output(distance: int, *, is_connected: bool = True) -> bool:
        baseline = encode_path(None, is_connected=is_connected)
        perturbed = encode_path(distance, is_connected=is_connected)
        return not torch.allclose(baseline, perturbed)

    hop_count = next(filter(changes_output, range(max_hops, 1, -1)), 1)
    if hop_count == max_hops and changes_output(max_hops, is_connected=False):
        return None
    return hop_count


def _build_hop(*, edge_count: int, edge_type: int, device: torch.device) -> Neighborhood:
    """Return one source and one target, joined by ``edge_count`` edges."""
    return Neighborhood(
        sources=torch.zeros(1, dtype=torch.long, device=device),
        edge_index=torch.zeros(2, edge_count, dtype=torch.long, device=device),
        edge_type=torch.full((edge_count,), edge_type, device=device),
        size=(1, 1),
        degree=torch.full((1,), edge_count, device=device),
    )
