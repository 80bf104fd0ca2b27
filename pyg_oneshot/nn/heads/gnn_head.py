import torch
from torch import Tensor
from torch.nn import LayerNorm, LeakyReLU, Linear, ModuleList, Sequential
from torch.nn.functional import leaky_relu

from pyg_oneshot.nn.heads.metric_head import Head, labelled_sequence


class GNNHead(Head):
    r"""From "Few-Shot Learning with Graph Neural Networks" (Garcia and Bruna 2018).

    The examples, with their labels, and one query form a complete graph. Each layer learns its
    edges, and appends its output to its input; the last gives the query's logits.

    .. math::
        \mathbf{x}'_i = \mathbf{W} \big[ \mathbf{x}_i; \sum_{j \ne i} A_{ij} \mathbf{x}_j \big],
        \qquad A_{ij} = \mathrm{softmax}_j \, \mathrm{MLP}(|\mathbf{x}_i - \mathbf{x}_j|)

    Layer norm stands for the paper's batch norm, so that no query depends on another.

    Args:
        in_channels: The vectors' width.
        ways: Relations on offer.
        channels: Width of the edges' perceptron; a layer appends half as many numbers.
        layers: Layers before the last.
    """

    def __init__(self, in_channels: int, ways: int, channels: int = 96, layers: int = 2) -> None:
        super().__init__()
        self.ways = ways
        widths = [in_channels + ways + layer * (channels // 2) for layer in range(layers + 1)]
        outputs = [*[channels // 2] * layers, ways]
        self.edges = ModuleList(
            Sequential(
                Linear(width, channels),
                LayerNorm(channels),
                LeakyReLU(),
                Linear(channels, channels),
                LeakyReLU(),
                Linear(channels, 1, bias=False),
            )
            for width in widths
        )
        self.nodes = ModuleList(Linear(2 * a, b) for a, b in zip(widths, outputs, strict=True))

    def score(self, support: Tensor, query: Tensor, mask: Tensor) -> Tensor:
        x, present = labelled_sequence(support, query, mask)
        barred = ~present | torch.eye(len(present), dtype=torch.bool, device=x.device)
        for edges, nodes in zip(self.edges, self.nodes, strict=True):
            last = nodes is self.nodes[-1]
            rows = slice(-1 if last else 0, None)
            scores = edges((x[:, rows].unsqueeze(2) - x.unsqueeze(1)).abs()).squeeze(3)
            weights = scores.masked_fill(barred[rows], torch.finfo(x.dtype).min).softmax(2)
            out = nodes(torch.cat([x[:, rows], weights @ x], dim=2))
            x = out if last else torch.cat([x, leaky_relu(out)], dim=2)
        return x[:, 0]
