from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import normalize

from pyg_oneshot.nn.heads.metric_head import MetricHead

Metric = Literal["euclidean", "cosine", "dot"]


class FixedMetricHead(MetricHead):
    r"""The prototypical head, equation 12 of Sun, Zhou and Zong (2021).

    .. math:: \mathrm{logit}(\mathbf{q}, \mathbf{c}) = -\lVert \mathbf{q} - \mathbf{c} \rVert_2

    Args:
        metric: The paper's ``"euclidean"`` distance, or ``"cosine"`` or ``"dot"`` similarity.
        scale: Multiplies the logits.
    """

    def __init__(self, metric: Metric = "euclidean", scale: float = 1.0) -> None:
        super().__init__()
        if metric not in ("euclidean", "cosine", "dot"):
            raise ValueError(f"metric must be 'euclidean', 'cosine' or 'dot', not {metric!r}")
        self.metric, self.scale = metric, scale

    def compare(self, prototype: Tensor, query: Tensor) -> Tensor:
        if self.metric == "euclidean":
            # The matrix-product shortcut rounds differently from one batch size to another.
            mode = "donot_use_mm_for_euclid_dist"
            return -self.scale * torch.cdist(query, prototype, compute_mode=mode)
        if self.metric == "cosine":
            prototype, query = normalize(prototype, dim=1), normalize(query, dim=1)
        return self.scale * (query @ prototype.T)

    def extra_repr(self) -> str:
        return f"metric={self.metric!r}, scale={self.scale}"
