"""Encoders as the papers' own programs ran them: on neighbour tables padded to one length.

The empty slots are not masked there, so an entity's degree shows in its vector. That matters in
entity prediction, where a popular tail is a likely one.
"""

from typing import Any

import torch
from torch import Tensor
from torch_geometric.typing import OptTensor
from torch_geometric.utils import degree, softmax

from pyg_oneshot.nn.conv.gmatching_conv import GMatchingConv
from pyg_oneshot.nn.conv.rel_query_attn_conv import RelQueryAttnConv


class PaddedAttnConv(RelQueryAttnConv):
    """:class:`RelQueryAttnConv` whose softmax runs over ``slots`` places for every target. The
    empty ones have zeros as key and as value.
    """

    def __init__(self, *args: Any, slots: int = 50, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.slots = slots

    def normalize(self, scores: Tensor, queries: Tensor, index: Tensor, ptr: OptTensor) -> Tensor:
        # A target's empty slots are all alike, so one more edge stands for them.
        targets = torch.arange(len(queries), device=index.device)
        count = (self.slots - degree(index, len(queries))).clamp(min=0)
        empty = self.score(torch.zeros_like(queries), queries) + count.log().unsqueeze(1)
        both = torch.cat([scores, empty]), torch.cat([index, targets])
        return softmax(*both, num_nodes=len(queries))[: len(index)]


class PaddedGMatchingConv(GMatchingConv):
    """:class:`GMatchingConv` whose bias is summed over ``slots`` places, and then divided by the
    degree as the neighbours are.
    """

    def __init__(self, *args: Any, slots: int = 50, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.slots = slots

    def combine(
        self, neighbors: Tensor, relations: Tensor, root: OptTensor, degree: Tensor
    ) -> Tensor:
        empty = (self.slots - degree).clamp(min=0) / degree.clamp(min=1)
        return (self.transform(neighbors, relations) + empty * self.lin_edge.bias).tanh()
