"""The evidence ranker at work on one relation."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor

from pyg_oneshot.evaluation.findings import Finding, Group
from pyg_oneshot.evaluation.interface import Added, Answers
from pyg_oneshot.evidence.batches import CELLS, at_cells, head_batches, tables
from pyg_oneshot.evidence.grid import Grid, Surroundings
from pyg_oneshot.evidence.network import Reader, SymmetricNetwork
from pyg_oneshot.evidence.prior import end_prior
from pyg_oneshot.evidence.reasons import Reasons
from pyg_oneshot.evidence.rules import Arrivals
from pyg_oneshot.evidence.shortlist import Shortlist
from pyg_oneshot.evidence.table import FeatureTable, columns, positions
from pyg_oneshot.parallel import threaded
from pyg_oneshot.progress import counted, stage

# Up to this many tails are all scored for a list. Of more, a shortlist is.
_ALL_SCORED = 5000
_SHORTLIST = 512
_MANY_TAILS = 4000


class EvidenceRanking:
    """A :class:`~pyg_oneshot.evaluation.Ranking` by the evidence ranker.

    Args:
        network: Scores a row of features.
        features: Makes those rows.
        typical: The examples' own mean row.
    """

    def __init__(self, network: SymmetricNetwork, features: FeatureTable, typical: ndarray) -> None:
        self.network, self.features, self.typical = network, features, typical
        self.index = features.index
        self.read = Reader(network, typical)
        # Training leaves each relation's offset open. Zero is made to mean no evidence at all.
        self._zero = self.read(np.zeros_like(typical))

    def reversed(self) -> EvidenceRanking:
        mirrored = self.typical[self.network.mirror.cpu().numpy()]
        return EvidenceRanking(self.network, self.features.reversed(), mirrored)

    def score_grid(self, grid: Grid) -> Tensor:
        """The scores of a grid's pairs."""
        if grid.tails.shape[1] < _MANY_TAILS:
            read = self.read(self.features.rows(grid))
        else:
            read = np.stack(list(self._sparsely(grid)))
        return torch.from_numpy(self._scores(grid.heads[:, None], grid.tails, read))

    def scores(self, heads: Tensor, tails: Tensor) -> Tensor:
        return torch.cat(list(grid_scores([self], heads.numpy(), tails.numpy())))[:, 0]

    def pair_scores(self, pairs: Tensor) -> Tensor:
        distinct, position = _distinct(pairs.numpy())
        scores = np.empty(len(distinct), np.float32)
        for rows, table, _ in self._tables(distinct):
            scores[rows] = self._scores(distinct[rows, 0], distinct[rows, 1], self.read(table))
        return torch.from_numpy(scores[position])

    def prior(self, allowed: Tensor) -> Tensor:
        prior, described = self._end_prior(0), self.index.descriptions
        # What the examples owe to a shared word is open only to a name that shares as rare a one.
        if self.typical[positions()["spelling_words_rarity"]] > 0:
            others = np.array([column.group != Group.NAMESAKE for column in columns()])
            stake = max(self.read(self.typical) - self.read(self.typical * others), 0)
            rarity = described.namesake_rarity
            needed = max(np.median(rarity[self.features.examples.pairs]), 1e-6)
            prior = prior - stake * (1 - np.minimum(rarity / needed, 1, dtype=np.float32))
        return torch.from_numpy(prior)[allowed]

    def shortlist(
        self, heads: Tensor, allowed: Tensor, count: int, bonus: ndarray | None = None
    ) -> tuple[Tensor, Tensor]:
        open_, shortlist = _mask(allowed.numpy(), self.index.size), self._shortlist.favouring(bonus)
        suited = shortlist.suited(open_, count)

        def of_heads(own: ndarray) -> tuple[Tensor, Tensor]:
            around = Surroundings(self.index, own)
            tails = shortlist.of(around, open_, suited)
            return torch.from_numpy(tails), self.score_grid(Grid(around, tails))

        batches = head_batches(self.index, heads.numpy(), count)
        tails, scores = zip(
            *counted(threaded(of_heads, batches), "searching", len(batches)), strict=True
        )
        return torch.cat(tails), torch.cat(scores)

    def best(
        self,
        head: int,
        allowed: Tensor,
        top: int,
        bonus: ndarray | None = None,
        added: Added = None,
    ) -> Answers:
        around, tails = Surroundings(self.index, np.array([head])), allowed.numpy()
        if (count := max(_SHORTLIST, 20 * top)) < len(tails) > _ALL_SCORED:
            open_ = _mask(tails, self.index.size)
            shortlist = self._shortlist.favouring(bonus)
            tails = shortlist.of(around, open_, shortlist.suited(open_, count))[0]
        grid = Grid(around, tails)
        table = self.features.rows(grid)[0]
        scores = self._scores(around.heads, tails, self.read(table)) + (
            added(tails) if added else 0
        )
        rows = np.lexsort((tails, -scores))[:top]
        pairs = np.column_stack([np.full(len(rows), head), tails[rows]])
        arrivals = at_cells(self.features.examples.arrivals(around), grid, rows)
        found = self._findings(pairs, table[rows], arrivals, brief=True)
        return Answers(torch.from_numpy(tails[rows]), torch.from_numpy(scores[rows]), found)

    def findings(self, pairs: Tensor) -> list[list[Finding]]:
        distinct, position = _distinct(pairs.numpy())
        found: dict[int, list[Finding]] = {}
        for rows, table, arrivals in self._tables(distinct):
            own = self._findings(distinct[rows], table, arrivals, brief=False)
            found.update(zip(rows.tolist(), own, strict=True))
        return [found[row] for row in position.tolist()]

    def _sparsely(self, grid: Grid) -> Iterator[ndarray]:
        """Each head's scores. Most tails have no tie to it, and need only their own columns."""
        features = self.features
        of_head, heads = features.of_end(0, grid.heads)
        of_tail, tails = features.of_end(1, grid.distinct_tails)
        of_pairs = {c: own for c, own in features.of_pairs(grid).items() if own.any()}
        for row, position in enumerate(grid.position):
            base, is_tied = np.zeros_like(self.typical), np.zeros(len(position), bool)
            base[of_head], scores = heads[:, row], np.empty(len(position), np.float32)
            for values in of_pairs.values():
                is_tied |= values[row] != 0
            for at, more in ((np.flatnonzero(~is_tied), {}), (np.flatnonzero(is_tied), of_pairs)):
                table = tails.take(position[at], axis=1)
                if more:
                    table = np.vstack([table, *(values[row].take(at) for values in more.values())])
                scores[at] = self.read.varying(base, [*of_tail, *more], table.T)
            yield scores

    def _tables(self, pairs: ndarray) -> Iterator[tuple[ndarray, ndarray, Arrivals]]:
        """Rows of distinct ``pairs`` with their features, and the rules that join them.

        A pair is looked at from the end that more of the others share.
        """
        heads, tails = (np.bincount(end)[end] for end in pairs.T)
        turned, mirror = tails > heads, self.network.mirror.cpu().numpy()
        with stage("scoring pairs", len(pairs)) as bar:
            for is_turned, features in ((False, self.features), (True, self._turned)):
                own = np.flatnonzero(turned == is_turned)
                asked = pairs[own, ::-1] if is_turned else pairs[own]
                for rows, table, found in tables(features, asked):
                    if is_turned:
                        table = table[:, mirror]
                        found = found._replace(there=found.back, back=found.there)
                    yield own[rows], table, found
                    bar.update(len(rows))

    def _findings(
        self, pairs: ndarray, table: ndarray, arrivals: Arrivals, brief: bool
    ) -> list[list[Finding]]:
        found = self._reasons.about(pairs, table, arrivals, brief)
        return [[] if bar else own for own, bar in zip(found, self._barred(*pairs.T), strict=True)]

    def _end_prior(self, end: int) -> ndarray:
        return end_prior(self.features, self.read, self.typical, end)

    def _scores(self, heads: ndarray, tails: ndarray, read: ndarray) -> ndarray:
        return np.where(self._barred(heads, tails), 0, read - self._zero)

    def _barred(self, heads: ndarray, tails: ndarray) -> ndarray:
        # Nothing resembles an entity like itself, but that is evidence only if an example loops.
        head, tail = self.features.examples.pairs.T
        return (heads == tails) & ~(head == tail).any()

    @cached_property
    def _turned(self) -> FeatureTable:
        return self.features.reversed()

    @cached_property
    def _reasons(self) -> Reasons:
        return Reasons(self.features, self.read)

    @cached_property
    def _shortlist(self) -> Shortlist:
        return Shortlist(self.features.examples, self._end_prior(1))


def grid_scores(
    rankings: Sequence[EvidenceRanking], heads: ndarray, tails: ndarray
) -> Iterator[Tensor]:
    """``[some heads, rankings, tails]``, until all heads have come."""
    index, parts = rankings[0].index, np.split(tails, range(CELLS, len(tails), CELLS))

    def of_heads(own: ndarray) -> Tensor:
        around = Surroundings(index, own)

        def of_tails(part: ndarray) -> Tensor:
            grid = Grid(around, part)
            return torch.stack([ranking.score_grid(grid) for ranking in rankings], dim=1)

        return torch.cat(list(threaded(of_tails, parts)), dim=2)

    batches = head_batches(index, heads, len(tails))
    return counted(threaded(of_heads, batches), "scoring", len(batches))


def _mask(entities: ndarray, size: int) -> ndarray:
    mask = np.zeros(size, bool)
    mask[entities] = True
    return mask


def _distinct(pairs: ndarray) -> tuple[ndarray, ndarray]:
    keys, position = np.unique(pairs[:, 0] << 32 | pairs[:, 1], return_inverse=True)
    return np.column_stack(np.divmod(keys, 1 << 32)), position
