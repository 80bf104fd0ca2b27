"""The few hundred tails that are worth scoring for a head."""

from copy import copy

import numpy as np
from numpy import ndarray

from pyg_oneshot.evidence.examples import Examples
from pyg_oneshot.evidence.grid import Surroundings

# The guess was fitted to the ten best tails of non-test relations of NELL-One.
_PRIOR, _DEGREE, _REPEATED = 1.0, 0.4, np.float32(5)
_WALKS, _RULES, _ANALOGY = (1e5, 1e4, 3e4), 100, 1e4
_FAINTEST_TIE = 0.3
# For names: the cosine from which they tie two entities, and the weight of what is beyond it.
_SPELLING, _MEANING, _ONWARD = (0.1, 1e4), (0.4, 1e4), 300
# A cosine in the main axes alone tends to be so much higher.
_LOOSER = 0.15


class Shortlist:
    """Ranks tails by a cheap guess at their score: their ``prior`` whatever the head, and how
    strongly a walk, a rule, an analogy or a name ties them to this one.
    """

    def __init__(self, examples: Examples, prior: ndarray) -> None:
        self.examples = examples
        self.fit = _PRIOR * prior + _DEGREE * np.log1p(examples.index.degree)
        # An example's own tail is often the answer with no tie at all.
        self.fit += _REPEATED * (examples.tail.count > 0)

    def favouring(self, bonus: ndarray | None) -> Shortlist:
        """The same, with a number for each entity added to the guess."""
        if bonus is None or not bonus.any():
            return self
        new = copy(self)
        new.fit = self.fit + bonus
        return new

    def of(self, around: Surroundings, allowed: ndarray, suited: ndarray) -> ndarray:
        """For each head, as many tails under the mask ``allowed`` as :meth:`suited` gave."""
        rules, known = self.examples.rules, self.examples.analogies
        arrivals, ties = self.examples.arrivals(around), np.zeros_like(around.walks[0])
        for weight, walk in zip(_WALKS, around.walks, strict=True):
            ties += weight * walk
        strength = rules.share[arrivals.rule] * np.sqrt(np.sqrt(arrivals.there * arrivals.back))
        cells = arrivals.entity * len(around.heads) + arrivals.start
        np.add.at(ties.reshape(-1), cells, (_RULES * strength).astype(np.float32))
        ties[known.entities] += _ANALOGY * sum(known.leads(around)[1:])
        _add_names(around, ties)
        count, rows = len(suited), []
        for tie in ties.T:
            chosen = (tie > _FAINTEST_TIE) & allowed
            chosen[suited] = True
            tails = chosen.nonzero()[0]
            guess = self.fit[tails] + np.log1p(tie[tails])
            rows.append(tails[np.argpartition(-guess, count - 1)[:count]])
        return np.stack(rows)

    def suited(self, allowed: ndarray, count: int) -> ndarray:
        """The ``count`` allowed tails that fit best, whatever the head."""
        fit = np.where(allowed, self.fit, -np.inf)
        return np.argpartition(fit, len(fit) - count)[-count:]


def _add_names(around: Surroundings, ties: ndarray) -> None:
    """Tie each head to entities with a name like its own, and more weakly to their neighbours."""
    index, heads, ties = around.index, around.heads, ties.reshape(-1)
    described, (least, weight) = index.descriptions, _SPELLING
    if "spelling" in described.sources:
        cosines = around.namesakes("spelling").reshape(-1)
        cells = np.flatnonzero(cosines > least)
        strength, (entity, head) = np.square(cosines[cells] - least), np.divmod(cells, len(heads))
        ties[cells] += weight * strength
        row, edge = index.adjacency.edges_from(entity)
        np.add.at(ties, index.target[edge] * len(heads) + head[row], _ONWARD * strength[row])
    if "vectors" in described.sources:
        axes, vectors, (least, weight) = described.main_axes, described.vectors, _MEANING
        found = np.flatnonzero(axes[:, heads].T @ axes > least + _LOOSER)
        head, entity = np.divmod(found, index.size)
        cosines = np.einsum("ij,ij->i", vectors[entity], vectors[heads[head]])
        ties[entity * len(heads) + head] += weight * np.square(np.maximum(cosines - least, 0))
