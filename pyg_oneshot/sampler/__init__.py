"""Neighbour sampling and path enumeration."""

from pyg_oneshot.sampler.neighbors import Neighborhood, sample_neighbors
from pyg_oneshot.sampler.paths import Paths, edge_type_vectors, find_paths, relation_sequences

__all__ = [
    "Neighborhood", "Paths", "edge_type_vectors", "find_paths", "relation_sequences",
    "sample_neighbors",
]  # fmt: skip
