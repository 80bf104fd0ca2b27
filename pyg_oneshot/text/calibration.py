"""From a model's logits to the probability that a relation holds, and so to "none"."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

NONE_RATIO = 1.0  # queries of no relation for each query of one, when the threshold is set


class Calibration(torch.nn.Module):
    """A logistic curve over logits, and the probability below which the answer is "none".

    More examples, or a description, raise a relation's logits for right and wrong sentences
    alike. So slope and offset depend on both, and relations that differ in them still compare.
    """

    curves: Tensor  # [without or with a description, log slope or offset, constant or 1 / shots]
    threshold: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("curves", torch.zeros(2, 2, 2))
        self.register_buffer("threshold", torch.tensor(0.5))

    def forward(self, logits: Tensor, shots: Sequence[int], described: Sequence[bool]) -> Tensor:
        """``[queries, ways]`` logits to log odds."""
        curves = self.curves.cpu()[[int(flag) for flag in described]]
        return _log_odds(logits.cpu(), curves, torch.tensor(shots))

    def fit_curve(self, described: bool, logits: Tensor, shots: Tensor, holds: Tensor) -> None:
        """Fit one curve to flat tensors: each logit, its number of examples, and the truth."""
        curve = torch.zeros(2, 2, requires_grad=True)
        optimizer = torch.optim.LBFGS([curve], max_iter=200, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimizer.zero_grad()
            value = binary_cross_entropy_with_logits(_log_odds(logits, curve, shots), holds.float())
            # The penalty keeps the curve finite when the dev relations are told apart perfectly.
            value = value + 1e-4 * curve[0].square().sum() + 1e-6 * curve[1].square().sum()
            value.backward()
            return value

        optimizer.step(loss)
        self.curves[int(described)] = curve.detach()

    def fit_threshold(
        self, probability: Tensor, right: Tensor, weight: Tensor, wanted: int
    ) -> None:
        """Take the threshold with the best F1.

        Args:
            probability: That of each query's best relation.
            right: Whether that relation is the query's own.
            weight: How much each query counts.
            wanted: The number of queries that have one of the relations.
        """
        order = probability.argsort(descending=True)
        f1 = 2 * right[order].cumsum(0) / (weight[order].cumsum(0) + wanted)
        self.threshold.fill_(probability[order][f1.argmax()].item())


def _log_odds(logits: Tensor, curves: Tensor, shots: Tensor) -> Tensor:
    log_slope, offset = (curves[..., 0] + curves[..., 1] / shots.unsqueeze(-1)).unbind(-1)
    return log_slope.exp() * logits + offset
