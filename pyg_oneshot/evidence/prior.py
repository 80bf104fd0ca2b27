"""How well each entity suits one end of a relation, whatever is at the other."""

from functools import partial

import numpy as np
from numpy import ndarray

from pyg_oneshot.evidence.features import chance, count
from pyg_oneshot.evidence.matrices import EVERY, At
from pyg_oneshot.evidence.network import Reader
from pyg_oneshot.evidence.table import FeatureTable
from pyg_oneshot.parallel import threaded

#: Up to so many entities are all scored.
MOST_SCORED = 250_000
# Of more: those that are drawn to fit a line to, and the best by that line in each of two rounds.
_DRAWN, _BEST = 4000, (8000, 40_000)


def end_prior(features: FeatureTable, read: Reader, typical: ndarray, end: int) -> ndarray:
    """Each entity's score at one end of a pair that is otherwise just like the examples.

    On a large graph that is exact for the most promising, and a linear guess for the others.
    """

    def exact(at: At) -> ndarray:
        filled, values = features.of_end(end, at)
        return read.varying(typical, filled, values.T)

    index, ends = features.index, (features.examples.head, features.examples.tail)
    if index.size <= MOST_SCORED:
        return exact(EVERY)
    own, other, rng = ends[end], ends[1 - end], np.random.default_rng(0)
    cheap = [partial(own.likeness, name) for name in (*index.views, *index.descriptions.compared)]
    columns = [*threaded(lambda likeness: np.sqrt(np.maximum(likeness(), 0)), cheap)]
    columns += [count(index.degree), other.likeness("roles"), chance(own.walks[1])]
    # The ends of edges that are drawn bring in the well-connected, who are few.
    drawn = rng.integers(index.size, size=_DRAWN), rng.choice(index.target, _DRAWN)
    at = np.unique(np.concatenate([*drawn, own.entities[:_DRAWN]]))
    scores = exact(at)
    for best in _BEST:
        table = np.column_stack([np.ones(len(at)), *(column[at] for column in columns)])
        constant, *weights = np.linalg.lstsq(table, scores, rcond=1e-6)[0].astype(np.float32)
        guess = np.full(index.size, constant)
        for weight, column in zip(weights, columns, strict=True):
            guess += weight * column
        new = np.setdiff1d(np.argpartition(-guess, best)[:best], at)
        at, scores = np.r_[at, new], np.r_[scores, exact(new)]
    # A guess must not come before the scores of those who looked better.
    guess = np.minimum(guess, np.median(scores[guess[at].argsort()[-best:]]))
    guess[at] = scores
    return guess
