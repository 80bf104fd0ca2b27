"""Ranks, and the figures made of them."""

from torch import Tensor


def ranks(scores: Tensor, answers: Tensor, rivals: Tensor | None = None) -> Tensor:
    """The rank of each answer among its rivals, from 1, with ties at their mean.

    Args:
        scores: ``[queries, options]``, or ``[1, options]`` shared by all; higher is better.
        answers: ``[queries]`` positions of the right options.
        rivals: Which options compete, broadcast like ``scores``; all by default. An answer never
            competes with itself.
    """
    if scores.isnan().any():
        raise ValueError("a score is NaN")
    scores = scores.expand(len(answers), -1)
    own = scores.gather(1, answers.unsqueeze(1))
    above, level = scores > own, (scores == own).scatter(1, answers.unsqueeze(1), False)
    if rivals is not None:
        above, level = above & rivals, level & rivals
    return 1 + above.sum(1) + level.sum(1).double() / 2


def filtered_ranks(scores: Tensor, answers: Tensor, candidates: Tensor) -> Tensor:
    """The rank of each of one question's ``answers``, among the candidates that are no answer.

    ``scores`` and the mask ``candidates`` have an entry for each option.
    """
    return ranks(scores.unsqueeze(0), answers, candidates.index_fill(0, answers, False))


def summarize(ranks: Tensor) -> dict[str, float]:
    """Mean reciprocal rank, and the share of ranks within 1, 5 and 10."""
    hits = {f"hits@{k}": (ranks <= k).double().mean().item() for k in (1, 5, 10)}
    return {"mrr": ranks.reciprocal().mean().item(), **hits}
