"""N-way K-shot episodes over any items: entity pairs or sentences."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from pyg_oneshot.errors import InputError

# A relation with more items is not shuffled whole for the sake of a few.
_SHUFFLED = 2000


class Episode(NamedTuple):
    """Positions in the list of all items, taken one relation after another."""

    relations: Tensor  # [ways]
    support: Tensor  # [ways, shots]
    query: Tensor  # [queries]
    target: Tensor  # [queries], each query's way


class EpisodeSampler:
    """Draws episodes in which no item is both a support and a query.

    Args:
        sizes: The number of items of each relation. Those with no more than ``shots`` are skipped.
        ways: Relations in an episode.
        shots: Support items of each relation.
        queries: Query items of each relation, or as many as it has left.
    """

    def __init__(self, sizes: Sequence[int], ways: int, shots: int, queries: int) -> None:
        if min(ways, shots, queries) < 1:
            raise InputError("ways, shots and queries must each be at least 1")
        self.ways, self.shots, self.queries = ways, shots, queries
        self.sizes = torch.tensor(sizes, dtype=torch.long)
        self.starts = self.sizes.cumsum(0) - self.sizes
        self.usable = (self.sizes > shots).nonzero().flatten()
        if len(self.usable) < ways:
            raise InputError(
                f"{ways}-way {shots}-shot episodes need {ways} relations with at least "
                f"{shots + 1} examples each, and there are {len(self.usable)}"
            )

    def sample(self, generator: torch.Generator | None = None) -> Episode:
        """One episode, from ``generator`` or else from torch's global one."""
        relations = self.usable[torch.randperm(len(self.usable), generator=generator)[: self.ways]]
        drawn = [
            start + _some(size, self.shots + self.queries, generator)
            for start, size in zip(
                self.starts[relations].tolist(), self.sizes[relations].tolist(), strict=True
            )
        ]
        return Episode(
            relations,
            support=torch.stack([items[: self.shots] for items in drawn]),
            query=torch.cat([items[self.shots :] for items in drawn]),
            target=torch.repeat_interleave(torch.tensor([len(d) - self.shots for d in drawn])),
        )

    def sample_each(self, relations: Tensor) -> tuple[Tensor, Tensor]:
        """``[n, shots]`` supports and ``[n, queries]`` queries, for relations that may repeat.

        A query may come twice, but is never one of its own supports.
        """
        start, size = self.starts[relations, None], self.sizes[relations, None]
        support = size[:, :0]
        for shot, count in enumerate([*[1] * self.shots, self.queries]):
            drawn = torch.randint(2**62, (len(size), count)) % (size - shot)
            for taken in support.sort(1).values.split(1, dim=1)[:shot]:
                drawn += drawn >= taken
            support = torch.cat([support, drawn], dim=1)
        return start + support[:, : self.shots], start + support[:, self.shots :]


def _some(size: int, count: int, generator: torch.Generator | None) -> Tensor:
    """Up to ``count`` distinct numbers below ``size``, in random order."""
    if size <= _SHUFFLED:
        return torch.randperm(size, generator=generator)[:count]
    seed = int(torch.randint(2**62, (), generator=generator))
    return torch.tensor(random.Random(seed).sample(range(size), min(count, size)))
