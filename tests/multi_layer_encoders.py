"""Encoders with several layers, as users write them."""

import torch
from torch_geometric.nn import MessagePassing

from pyg_oneshot.nn import FAANConv, RelQueryAttnConv


class TwoLayerEncoder(MessagePassing):
    layer_count = 2

    def __init__(self, in_channels, out_channels, edge_dim):
        super().__init__()
        self.layers = torch.nn.ModuleList(
            RelQueryAttnConv(in_channels, out_channels, edge_dim) for _ in range(self.layer_count)
        )

    def forward(self, x, edge_index, edge_attr):
        for layer in self.layers:
            x = layer(x, edge_index, edge_attr)
        return x


class ThreeLayerEncoder(TwoLayerEncoder):
    layer_count = 3


class TwoLayerPairEncoder(FAANConv):
    """A subclass of a built-in layer, which reads the pair as its query, applied twice."""

    def forward(self, x, *args, **kwargs):
        out, _ = super().forward(x, *args, **kwargs)
        return super().forward(out, *args, **kwargs)
