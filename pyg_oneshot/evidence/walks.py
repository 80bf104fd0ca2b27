"""Random-walk probabilities along sequences of edge types, summed by sparse products.

No path is enumerated: two entities of a dense graph are joined by millions of three-edge paths.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy.sparse import csr_array

from pyg_oneshot.evidence.index import Index
from pyg_oneshot.sampler.paths import find_two_middles

#: The most entries of a product. A dense graph of 200 relations has 64 million sequences of types.
MAX_ENTRIES = 1 << 22


class Transitions(NamedTuple):
    """The entries of two sparse matrices of one pattern, whose indices are any int64 keys."""

    source: ndarray
    target: ndarray
    forward: ndarray  #: The probability of a step from source to target.
    backward: ndarray  #: The probability of the reverse step.


def compose_transitions(first: Transitions, second: Transitions) -> Transitions:
    """Return the matrix products ``first @ second``, sorted by source and then by target."""
    row, sources = pd.factorize(first.source, sort=True)
    column, targets = pd.factorize(second.target, sort=True)
    inner, middles = pd.factorize(np.concatenate([first.target, second.source]))
    left_column, right_row = np.split(inner, [len(row)])
    left = _build_matrices(first, row, left_column, (len(sources), len(middles)))
    right = _build_matrices(second, right_row, column, (len(middles), len(targets)))
    # All probabilities are positive, so the two products have the same pattern.
    forward = left[0] @ right[0]
    backward = left[1] @ right[1]
    forward.sort_indices()
    backward.sort_indices()
    return Transitions(
        sources.repeat(np.diff(forward.indptr)),
        targets[forward.indices],
        forward.data,
        backward.data,
    )


def follow_groups(index: Index, walks: Transitions) -> Transitions:
    """Extend ``walks`` by every edge of the groups that are their targets, merging repeats."""
    if (np.diff(walks.source) > 0).all():  # With one group for each walk, none can meet.
        position, steps = _get_group_edges(index, walks.target)
        forward = walks.forward[position] * steps.forward
        backward = walks.backward[position] * steps.backward
        return Transitions(walks.source[position], steps.target, forward, backward)
    return compose_transitions(walks, _get_group_edges(index, pd.unique(walks.target))[1])


def _get_group_edges(index: Index, groups: ndarray) -> tuple[ndarray, Transitions]:
    """Return each edge's index in ``groups``, and its step to the group of its inverse."""
    position, inverse_groups = index.turns(groups)
    sources = groups[position]
    return position, Transitions(
        sources,
        inverse_groups.astype(np.int64),
        1 / index.group_size[sources],
        1 / index.group_size[inverse_groups],
    )


def sum_three_edge_paths(index: Index, pairs: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """Sum the probabilities of each pair's simple three-edge paths, by their edge types.

    Returns:
        ``[n, 3]`` edge types, and their forward and backward probabilities. A sequence of types
        has one row for each pair that it joins. Beyond ``MAX_ENTRIES`` rows, sequences that
        start with the least probable steps are left out.
    """
    heads, tails = pairs[pairs[:, 0] != pairs[:, 1]].T
    pair, first, second = find_two_middles(index.adjacency, heads, tails)
    # A state is a middle entity together with the pair that it belongs to.
    first_states = pair * index.size + first
    second_states = pair * index.size + second

    states = pd.unique(first_states)
    owner, middle = np.divmod(states, index.size)
    row, edge_type, *probabilities = _find_edges(index, heads[owner], middle)
    walks = Transitions(owner[row] * index.types + edge_type, states[row], *probabilities)

    row, edge_type, *probabilities = _find_edges(index, first, second)
    targets = second_states[row] * index.types + edge_type
    walks = _compose_strongest(walks, Transitions(first_states[row], targets, *probabilities))
    states, edge_type = np.divmod(walks.target, index.types)
    walks = walks._replace(source=walks.source * index.types + edge_type, target=states)

    states = pd.unique(second_states)
    owner, middle = np.divmod(states, index.size)
    row, edge_type, *probabilities = _find_edges(index, middle, tails[owner])
    walks = _compose_strongest(walks, Transitions(states[row], edge_type, *probabilities))

    first_types, second_types = np.divmod(walks.source % index.types**2, index.types)
    return np.column_stack([first_types, second_types, walks.target]), walks.forward, walks.backward


def _compose_strongest(first: Transitions, second: Transitions) -> Transitions:
    """Compose the most probable sources of ``first`` whose product fits into ``MAX_ENTRIES``."""
    if len(first.source) * len(second.source) <= MAX_ENTRIES:
        return compose_transitions(first, second)
    row = pd.factorize(first.source)[0]
    step_counts = pd.Series(second.source).value_counts().reindex(first.target, fill_value=0)
    entry_counts = np.minimum(np.bincount(row, step_counts), len(pd.unique(second.target)))
    strengths = np.bincount(row, first.forward) * np.bincount(row, first.backward)
    order = np.argsort(-strengths, kind="stable")
    is_kept = np.empty(len(order), bool)
    is_kept[order] = entry_counts[order].cumsum() - entry_counts[order] < MAX_ENTRIES
    return compose_transitions(Transitions(*(part[is_kept[row]] for part in first)), second)


def _find_edges(
    index: Index, sources: ndarray, targets: ndarray
) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    """Return ``i``, type and both probabilities of each edge ``sources[i] -> targets[i]``."""
    row, edge = index.adjacency.edges_between(sources, targets)
    edge_type = index.edge_type[edge]
    forward = 1 / index.group_size[index.group(sources[row], edge_type)]
    backward = 1 / index.group_size[index.group_back[edge]]
    return row, edge_type, forward, backward


def _build_matrices(
    transitions: Transitions, row: ndarray, column: ndarray, shape: tuple[int, int]
) -> tuple[csr_array, csr_array]:
    order = row.argsort(kind="stable")
    indices = column[order]
    indptr = np.concatenate([[0], np.bincount(row, minlength=shape[0]).cumsum()])
    return (
        csr_array((transitions.forward[order], indices, indptr), shape),
        csr_array((transitions.backward[order], indices, indptr), shape),
    )
