"""The few thousand weights that turn evidence into a score."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor
from torch.nn import Dropout, Linear, Module, Parameter, Sequential, SiLU
from torch.nn.functional import one_hot, pad

# Rows scored at once: few enough to stay in the processor's cache.
_CHUNK = 512


class SymmetricNetwork(Module):
    """A small perceptron, averaged over a row of features and its mirror image, so that a
    relation and its inverse give a pair the same score.

    Args:
        mirrors: The name of each column, and of the column that holds its mirror image.
        channels: Width of the hidden layers.
        context: Whether the examples' own typical row weighs the features and shifts the first
            layer. That is how a relation whose examples have no path learns not to ask for one.
        linear: Columns that also add to the score directly, each by a weight that is linear in
            their typical values: if the examples' ends share a name, so may the answer's.
    """

    mirror: Tensor
    linear: Tensor

    def __init__(
        self,
        mirrors: Mapping[str, str],
        channels: int,
        context: bool = False,
        linear: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self.names, self.linear_names = list(mirrors), list(linear)
        mirror = torch.tensor([self.names.index(name) for name in mirrors.values()])
        self.register_buffer("mirror", mirror, persistent=False)
        width = len(mirror)
        self.first = Linear(width, channels)
        self.rest = Sequential(SiLU(), Linear(channels, channels), SiLU(), Linear(channels, 1))
        self.context = (
            Sequential(Dropout(0.3), Linear(width, 32), SiLU(), Linear(32, width + channels))
            if context
            else None
        )
        chosen = torch.tensor([self.names.index(name) for name in linear], dtype=torch.long)
        self.register_buffer("linear", chosen, persistent=False)
        # The last row is the bias.
        self.direct = Parameter(torch.zeros(len(linear) * context + 1, len(linear)))

    def forward(self, table: Tensor, typical: Tensor | None = None) -> Tensor:
        """``[batch, rows, columns]`` and ``[batch, columns]`` to ``[batch, rows]``."""
        weight, bias = self.first_layer(typical)
        return self.finish(table @ weight + bias)

    def first_layer(self, typical: Tensor | None) -> tuple[Tensor, Tensor]:
        """The weight and bias that read a row, its mirror image, and last the linear columns."""
        weights, biases, direct = [], [], self.first.weight.new_zeros(())
        # Reordering and rescaling the weights is far cheaper than doing so to the table.
        for order in (torch.arange(len(self.mirror), device=self.mirror.device), self.mirror):
            weight, bias, own = self.first.weight.T, self.first.bias, self.direct[-1]
            if self.context is not None and typical is not None:
                gain, shift = self.context(typical[..., order]).split([len(order), len(bias)], -1)
                weight, bias = weight * 2 * gain.sigmoid().unsqueeze(-1), bias + shift
                own = own + typical[..., order[self.linear]] @ self.direct[:-1]
            weights.append(weight.index_select(-2, order))
            biases.append(bias.unsqueeze(-2))
            direct = direct + own @ one_hot(order[self.linear], len(order)).to(own.dtype)
        weight = torch.cat([*weights, direct.unsqueeze(-1) / 2], dim=-1)
        return weight, pad(torch.cat(biases, dim=-1), (0, 1))

    def weighed(self) -> set[str]:
        """The columns that have any weight."""
        weighed = self.first.weight.any(dim=0)
        weighed[self.linear] |= self.direct.any(dim=0)
        return {name for name, own in zip(self.names, weighed.tolist(), strict=True) if own}

    def finish(self, activations: Tensor) -> Tensor:
        """Scores from the first layer's output."""
        # Scores span some 20 units, which small weights would be slow to reach.
        hidden, direct = activations.split([activations.size(-1) - 1, 1], dim=-1)
        return 2 * self.rest(hidden.unflatten(-1, (2, -1))).sum((-2, -1)) + direct.squeeze(-1)


class Reader:
    """A network set up for one relation. It takes and gives NumPy arrays, on any device."""

    @torch.inference_mode()
    def __init__(self, network: SymmetricNetwork, typical: ndarray | None = None) -> None:
        self.network = network
        context = None if typical is None else self._tensor(typical)
        with self._exactly():
            self.weight, self.bias = network.first_layer(context)

    def __call__(self, table: ndarray) -> ndarray:
        """The scores of a ``[..., columns]`` table."""
        rows = table.reshape(-1, table.shape[-1])
        return self._scores(rows, self.weight, self.bias).reshape(table.shape[:-1])

    @torch.inference_mode()
    def varying(self, row: ndarray, columns: list[int], values: ndarray) -> ndarray:
        """The scores of ``row`` with each of ``[n, width]`` values in place of some columns."""
        rest = self._tensor(row).clone()
        rest[columns] = 0
        with self._exactly():
            return self._scores(values, self.weight[columns], self.bias + rest @ self.weight)

    @torch.inference_mode()
    def subsets(self, table: ndarray, groups: ndarray, shown: ndarray) -> ndarray:
        """``[rows, subsets]``: the scores with only some groups of columns left standing.

        ``groups`` is a ``[groups, columns]`` mask and ``shown`` a ``[subsets, groups]`` one.
        Columns of no group always stand.
        """
        parts = (
            self._tensor(table[:, None] * np.vstack([groups, ~groups.any(axis=0)])) @ self.weight
        )
        rest, mix = parts[:, -1:] + self.bias, self._tensor(shown)
        step = max(_CHUNK // len(shown), 1)
        chunks = zip(parts[:, :-1].split(step), rest.split(step), strict=True)
        scores = [self.network.finish(mix @ own + base) for own, base in chunks]
        return torch.cat(scores).float().cpu().numpy()

    @torch.inference_mode()
    def _scores(self, rows: ndarray, weight: Tensor, bias: Tensor) -> ndarray:
        chunks = self._tensor(rows).split(_CHUNK)
        with self._exactly():
            scores = [self.network.finish(torch.addmm(bias, chunk, weight)) for chunk in chunks]
        return torch.cat(scores).float().cpu().numpy()

    def _exactly(self) -> torch.autocast:
        """A program's autocast would reach some threads and not others."""
        return torch.autocast(self.network.mirror.device.type, enabled=False)

    def _tensor(self, values: ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.network.mirror.device, torch.float32)
