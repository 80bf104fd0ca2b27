"""The evidence from types and names, under the same rules as ``features``.

The features of a source that the graph lacks are left out, and so cost nothing.
"""

from collections.abc import Iterator

import numpy as np

from pyg_oneshot.evaluation.findings import Group
from pyg_oneshot.evidence.analogies import Analogies
from pyg_oneshot.evidence.examples import End, Examples
from pyg_oneshot.evidence.features import Feature, chance, count
from pyg_oneshot.evidence.grid import Grid
from pyg_oneshot.evidence.matrices import (
    At,
    dense,
    reciprocal,
    row_sizes,
    sum_squared_products,
    taken,
)


def entity_features(own: End, other: End, at: At) -> Iterator[Feature]:
    """Some entities' types and names, as those of the end ``own`` of the relation."""
    index, described = own.index, own.index.descriptions
    known, like = described.known, {name: own.likeness(name, at) for name in described.compared}
    if "types" in described.sources:
        yield Feature("types", Group.TYPE, like["types"])
        yield Feature("rare_types", Group.TYPE, np.sqrt(like["rare_types"]))
        yield Feature("types_of_other_end", Group.TYPE, other.likeness("rare_types", at))
        # A type that differs says more than a type that is missing.
        typed = known["types"][at] * known["types"][own.entities].mean()
        yield Feature("other_types", Group.TYPE, typed - like["types"])
        yield Feature("roles_of_types", Group.TYPE, index.type_roles.likeness(own.entities, at))
        yield Feature("types_in_its_roles", Group.TYPE, np.sqrt(own.in_its_roles["rare_types"](at)))
    if "spelling" in described.sources:
        yield Feature("spelling", Group.NAME, np.sqrt(like["spelling"]))
        yield Feature("spelling_of_other_end", Group.NAME, np.sqrt(other.likeness("spelling", at)))
        yield Feature("spelling_in_its_roles", Group.NAME, np.sqrt(own.in_its_roles["words"](at)))
        length, usual = (count(row_sizes(described.spelling.grams, e)) for e in (at, own.entities))
        yield Feature("spelling_length", Group.NAME, length)
        unlike = np.abs(length - usual.mean()) * known["spelling"][at]
        yield Feature("spelling_of_other_length", Group.NAME, 2 * unlike)
    if "vectors" in described.sources:
        around = index.neighbor_vectors
        yield Feature("vectors", Group.NAME, like["vectors"])
        yield Feature("vectors_of_other_end", Group.NAME, other.likeness("vectors", at))
        usual, products = own.usual_name
        length = np.sqrt(usual @ usual + 1e-9)
        yield Feature("vectors_in_its_roles", Group.NAME, products[at] / length)
        yield Feature("vectors_of_neighbors", Group.NAME, around[at] @ around[own.entities].mean(0))


def pair_features(examples: Examples, grid: Grid, known: Analogies) -> Iterator[Feature]:
    """The evidence from the types and names of both ends, for the pairs of ``grid``."""
    described = grid.index.descriptions
    if "types" in described.sources:
        types = described.rows["types"]
        yield Feature("shared_types", Group.TYPE, grid.pull(types, dense(types[grid.heads]).T))
    if "spelling" in described.sources:
        yield from _spelling_features(grid, known)
    if "vectors" in described.sources:
        yield from _vector_features(examples, grid)


def _spelling_features(grid: Grid, known: Analogies) -> Iterator[Feature]:
    index, around, group = grid.index, grid.around, Group.NAMESAKE
    described, head, tail = index.descriptions, grid.heads[:, None], grid.tails
    spelled = around.namesakes("spelling")
    yield Feature("shared_spelling", group, np.sqrt(grid.pick(spelled)))

    namesakes, lengths = around.namesakes("words"), described.lengths["words"]
    shared = grid.pick(namesakes) * lengths[head] * lengths[tail]
    there, back = (shared * reciprocal(np.square(lengths[end])) for end in (head, tail))
    yield Feature("spelling_words_found", group, there, back)
    yield Feature(
        "spelling_words_rarity", group, count(shared) / count(np.log(index.size + 1) ** 2)
    )

    # The words that one end shares with the other's neighbours, itself apart.
    words, own = described.rows["words"], grid.pick(around.walks[0]) * index.degree[head]
    there = grid.pull(index.links, namesakes) - own * (lengths[head] > 0)
    back = grid.pull(words, words[around.near].T @ around.adjacent) - own * (lengths[tail] > 0)
    yield Feature("spelling_of_neighbors", group, chance(there, 10), chance(back, 10))
    there, back = there * index.per_degree[tail], back * index.per_degree[head]
    yield Feature("spelling_of_most_neighbors", group, chance(there, 100), chance(back, 100))

    # Known pairs that have this tail and a head of such a name, and the reverse.
    tails = known.leads(around).own
    there = known.picker(grid)(known.tails_of(np.square(spelled[known.entities])))
    back = np.zeros_like(there)
    if len(rows := np.flatnonzero(tails.any(axis=1))):
        grams = described.rows["spelling"]
        candidates = taken(grams, grid.distinct_tails)
        back = grid.pulled(
            sum_squared_products(candidates, grams[known.entities[rows]], tails[rows])
        )
    yield Feature("spelling_known", Group.ANALOGY, chance(there, 30), chance(back, 30))


def _vector_features(examples: Examples, grid: Grid) -> Iterator[Feature]:
    index, group, head, tail = grid.index, Group.NAMESAKE, grid.heads, grid.tails
    vectors, around = index.descriptions.vectors, index.neighbor_vectors
    given = np.concatenate([vectors[head], around[head]]).T
    (cosine, back), (there, both) = (
        map(grid.pulled, np.hsplit(rows[grid.distinct_tails] @ given, 2))
        for rows in (vectors, around)
    )
    yield Feature("shared_vectors", group, cosine)
    # The fourth power singles out names that are nearly equal.
    yield Feature("same_vectors", group, np.square(np.square(np.maximum(cosine, 0))))
    yield Feature("vectors_of_partner", group, there, back)

    yield Feature("vectors_of_both_neighbors", group, both)

    # What the two names have in common, beyond being an airline's and a country's.
    (of_heads, to_heads), (of_tails, to_tails) = examples.head.usual_name, examples.tail.usual_name
    named = index.descriptions.known["vectors"]
    named = named[tail] * named[head, None]
    rest = cosine - to_tails[head, None] - to_heads[tail] + of_heads @ of_tails
    squares = 1 - 2 * to_heads[head, None] + of_heads @ of_heads
    squares = squares * (1 - 2 * to_tails[tail] + of_tails @ of_tails)
    yield Feature("vectors_beyond_kinds", group, rest * named / np.sqrt(np.maximum(squares, 0.01)))

    # Whether the tail's name differs from the head's as the examples' do.
    along = examples.tail.likeness("vectors") - examples.head.likeness("vectors")
    length = np.sqrt(max((along[examples.pairs] @ [-1, 1]).mean(), 0.01))
    offset = (along[tail] - along[head, None]) / np.sqrt(np.maximum(2 - 2 * cosine, 0.01))
    yield Feature("vectors_offset", group, offset * named / length)
