"""The search of a whole graph for a relation's likeliest pairs."""

from collections import Counter
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy import ndarray
from torch import Tensor

from pyg_oneshot.reasoning.constraints import HARD_OFFSET
from pyg_oneshot.reasoning.judge import Judge
from pyg_oneshot.reasoning.known import among, keys

# The search starts from at most as many entities as it can walk about this many edges for.
_EDGES_WALKED = 100_000_000
_FEWEST_STARTS, _MOST_STARTS, _STARTS_PER_PAIR = 64, 1000, 20
_FEWEST_PARTNERS, _MOST_PARTNERS = 48, 128
# So many of the best are corrected by the verdicts, under limits that are so much wider.
_CORRECTED, _WIDER = 1000, 5
_UNDECIDED_SHARE = 0.25


class Limits(NamedTuple):
    """The most pairs that one entity may be in, and may be the head of."""

    per_entity: int
    per_head: int


def best_pairs(
    judge: Judge, facts: int, allowed: tuple[Tensor, Tensor], top: int, limits: Limits
) -> tuple[ndarray, ndarray]:
    """The best pairs among the shortlists of the likeliest heads and tails, and their scores.

    ``facts`` is the size of the graph, and ``allowed`` the entities that may be heads and tails.
    """
    pairs, scores = _candidates(judge, facts, allowed, top)
    if judge.feedback:
        guess = scores + judge.constraints(pairs)
        for end in (0, 1):
            guess += (judge.ends[end] - judge.constraints.compute_entity_offsets(end))[
                pairs[:, end]
            ]
        wider = Limits(*(_WIDER * limit for limit in limits))
        rows = _chosen(judge, pairs, guess, max(_CORRECTED, _WIDER * top), wider, _WIDER)
        pairs, scores = pairs[rows], scores[rows]
    scores = scores + judge.added(pairs)
    rows = _chosen(judge, pairs, scores, top, limits, 1)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    return pairs[rows], scores[rows]


def _candidates(
    judge: Judge, facts: int, allowed: tuple[Tensor, Tensor], top: int
) -> tuple[ndarray, ndarray]:
    """Distinct pairs that may be offered, and the model's scores."""
    starts = min(_EDGES_WALKED // max(2 * facts, 1), _MOST_STARTS, _STARTS_PER_PAIR * top)
    starts, count = (
        max(starts, _FEWEST_STARTS, top),
        np.clip(4 * top, _FEWEST_PARTNERS, _MOST_PARTNERS),
    )
    known, leads = judge.known, judge.leads
    leads = leads[np.isin(leads[:, 0], allowed[0]) & np.isin(leads[:, 1], allowed[1])]
    found = [leads[~among(leads, known.settled)]]
    scores = [judge.forward.pair_scores(torch.from_numpy(found[0]))]
    for end in (0, 1):
        own, others, side = allowed[end], allowed[1 - end], judge.ranking(1 - end)
        prior = side.prior(own) + torch.from_numpy(judge.ends[end])[own]
        own = own[prior.argsort(descending=True, stable=True)[:starts]]
        partners, values = side.shortlist(own, others, min(count, len(others)), judge.ends[1 - end])
        grid = torch.stack([own.unsqueeze(1).expand_as(partners), partners], dim=2).flatten(0, 1)
        found.append((grid.flip(1) if end else grid).numpy())
        scores.append(values.flatten())
    pairs = np.concatenate(found)
    rows = np.unique(keys(pairs), return_index=True)[1]
    rows = rows[~among(pairs[rows], known.settled)]
    if judge.constraints:
        rows = rows[(judge.constraints.compute_offsets(pairs[rows]) > -HARD_OFFSET).all(axis=1)]
    return pairs[rows], torch.cat(scores).numpy()[rows]


def _chosen(
    judge: Judge, pairs: ndarray, scores: ndarray, top: int, limits: Limits, each: int
) -> ndarray:
    """The rows of the ``top`` pairs within the limits.

    Where a head has one tail, any beyond its best ``each`` only fill the list up, and are left
    out if the user declared that constraint.
    """
    constraints = judge.constraints
    head_limit, tail_limit = (
        each if offset == -HARD_OFFSET else top for offset in constraints.repeat_offsets
    )
    head_limit = min(head_limit, limits.per_head)
    order = np.lexsort((-scores, _mask_fillers(judge, pairs, scores, top=top, each=each)))
    uses = Counter[int]()
    heads = Counter[int]()
    tails = Counter[int]()
    taken: dict[tuple[int, int], int] = {}
    for row, (head, tail) in zip(order.tolist(), pairs[order].tolist(), strict=True):
        is_full = max(uses[head], uses[tail]) >= limits.per_entity
        is_full |= heads[head] >= head_limit or tails[tail] >= tail_limit
        if not (is_full or (constraints.is_asymmetric and each == 1 and (tail, head) in taken)):
            taken[head, tail] = row
            uses.update({head, tail})
            heads[head] += 1
            tails[tail] += 1
            if len(taken) == top:
                break
    return np.array(list(taken.values()), np.int64)


def _mask_fillers(judge: Judge, pairs: ndarray, scores: ndarray, *, top: int, each: int) -> ndarray:
    """Mask the second answers that are listed only if there are too few other pairs.

    Where an entity has one partner, those are the pairs beyond its best ``each``. Where that is
    undecided, a share of the list is left to second answers, so that verdicts can decide it.
    """
    constraints = judge.constraints
    is_filler = np.zeros(len(pairs), bool)
    for end in (0, 1):
        is_undecided = constraints.is_undecided(end)
        if not (is_undecided or constraints.repeat_offsets[end]):
            continue
        is_second = pd.Series(-scores).groupby(pairs[:, end]).rank("first").to_numpy() > each
        if is_undecided:
            is_second |= constraints.counts[end][pairs[:, end]] > 0
            rows = np.flatnonzero(is_second)
            best_rows = rows[np.argsort(-scores[rows], kind="stable")]
            is_second[best_rows[: ceil(_UNDECIDED_SHARE * top)]] = False
        is_filler |= is_second
    return is_filler
