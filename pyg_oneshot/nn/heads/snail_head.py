import math

import torch
from torch import Tensor
from torch.nn import Linear, ModuleList
from torch.nn.functional import pad, scaled_dot_product_attention

from pyg_oneshot.nn.heads.metric_head import Head, labelled_sequence


class SNAILHead(Head):
    """From "A Simple Neural Attentive Meta-Learner" (Mishra et al. 2018).

    The examples, with their labels, and then one query are read as a sequence. Three blocks of
    causal attention alternate with two of gated, dilated causal convolutions. Each appends its
    output to its input, and a linear layer reads the query's place.

    Args:
        in_channels: The vectors' width.
        ways: Relations on offer.
        shots: Examples of each.
        channels: Width of the keys, of the values and of each convolution.
    """

    def __init__(self, in_channels: int, ways: int, shots: int = 1, channels: int = 64) -> None:
        super().__init__()
        self.ways, self.shots = ways, shots
        width, self.blocks = in_channels + ways, ModuleList()
        dilations = [2**level for level in range(math.ceil(math.log2(ways * shots + 1)))]
        for dilation in (None, *dilations, None, *dilations, None):
            block = (
                _Convolution(width, channels, dilation) if dilation else _Attention(width, channels)
            )
            self.blocks.append(block)
            width += channels
        self.lin = Linear(width, ways)

    def score(self, support: Tensor, query: Tensor, mask: Tensor) -> Tensor:
        x, present = labelled_sequence(support, query, mask)
        for block in self.blocks:
            x = torch.cat([x, block(x, present)], dim=2)
        return self.lin(x[:, -1])


class _Attention(torch.nn.Module):
    def __init__(self, width: int, channels: int) -> None:
        super().__init__()
        self.query, self.key, self.value = (Linear(width, channels) for _ in range(3))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for lin in (self.query, self.value):
            lin.reset_parameters()
        # With equal keys and queries, like attends to like from the first step.
        self.key.load_state_dict(self.query.state_dict())

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        earlier = present.expand(len(present), -1).tril(-1)
        earlier[:, 0] |= ~earlier.any(1)  # a softmax needs something to attend to
        return scaled_dot_product_attention(self.query(x), self.key(x), self.value(x), earlier)


class _Convolution(torch.nn.Module):
    def __init__(self, width: int, channels: int, dilation: int) -> None:
        super().__init__()
        self.dilation, self.lin = dilation, Linear(2 * width, 2 * channels)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        before = pad(x, (0, 0, self.dilation, 0))[:, : x.size(1)]
        value, gate = self.lin(torch.cat([before, x], dim=2)).chunk(2, dim=2)
        return value.tanh() * gate.sigmoid()
