from typing import Literal, get_args

import torch
from torch import Tensor
from torch.nn.functional import embedding, linear
from torch_geometric.nn.inits import reset

Aggregation = Literal["attention", "mean", "max", "sum"]


class PathEncoder(torch.nn.Module):
    r"""Encodes the paths between pairs, equations 5 to 8 of Sun, Zhou and Zong (2021).

    An LSTM reads each path's relations, and its last state :math:`\mathbf{h}_i` stands for the
    path. For ``"attention"``, a second LSTM reads a pair's paths, giving :math:`\mathbf{o}_i`:

    .. math:: \mathbf{out} = \sum_i \mathrm{softmax}_i(\mathbf{w}^\top \mathbf{o}_i)\,\mathbf{o}_i

    The other aggregations pool the :math:`\mathbf{h}_i`. A pair without paths gets zeros.

    Args:
        in_channels: Width of the relation vectors.
        out_channels: Width of the output.
        aggr: ``"attention"``, ``"mean"``, ``"max"`` or ``"sum"``.

    Shapes:
        - **table:** ``[edge types, in_channels]``
        - **paths:** ``[pairs, paths, length]`` edge types, padded at the end of both axes by -1
        - **output:** ``[pairs, out_channels]``
    """

    def __init__(self, in_channels: int, out_channels: int, aggr: Aggregation = "attention"):
        super().__init__()
        if aggr not in get_args(Aggregation):
            raise ValueError(f"aggr must be one of {get_args(Aggregation)}, not {aggr!r}")
        self.out_channels, self.aggr = out_channels, aggr
        self.along = torch.nn.LSTM(in_channels, out_channels, batch_first=True)
        if aggr == "attention":
            self.across = torch.nn.LSTM(out_channels, out_channels, batch_first=True)
            self.att = torch.nn.Linear(out_channels, 1, bias=False)

    def reset_parameters(self) -> None:
        for layer in self.children():
            reset(layer)

    def forward(self, table: Tensor, paths: Tensor) -> Tensor:
        out = table.new_zeros(len(paths), self.out_channels)
        joined = (paths[:, 0, 0] >= 0).nonzero().flatten()
        if not len(joined):
            return out
        paths = paths[joined]
        present = paths[:, :, 0] >= 0
        # Many pairs have the same path, which is read once.
        code = paths.new_zeros(())
        for step in paths[present].unbind(1):
            _, code = (code * (len(table) + 1) + step).unique(return_inverse=True)
        distinct = paths.new_empty(int(code.max()) + 1, paths.size(2))
        distinct[code] = paths[present]
        states = _read(self.along, table, distinct)[-1]
        slots = torch.full_like(paths[:, :, 0], -1).masked_scatter(present, code)
        return out.index_copy(0, joined, self._pool(states, slots, present.unsqueeze(2)))

    def _pool(self, states: Tensor, slots: Tensor, present: Tensor) -> Tensor:
        if self.aggr == "attention":
            outputs = torch.stack(_read(self.across, states, slots), dim=1)
            weights = self.att(outputs).masked_fill(~present, -torch.inf).softmax(1)
            return (weights * outputs).sum(1)
        states = embedding(slots.clamp(min=0), states) * present
        if self.aggr == "max":
            return states.masked_fill(~present, -torch.inf).amax(1)
        return states.sum(1) / present.sum(1) if self.aggr == "mean" else states.sum(1)

    def extra_repr(self) -> str:
        return f"aggr={self.aggr!r}"


def _read(lstm: torch.nn.LSTM, table: Tensor, sequences: Tensor) -> list[Tensor]:
    """The state after each step of ``table[sequences]``; at a -1 it stays as it was.

    Unlike the module's own ``forward``, this transforms each input once and skips the padding.
    """
    of_input, of_state, *biases = lstm.parameters()
    inputs = linear(table, of_input, biases[0] + biases[1])
    start, _, new, out = inputs.index_select(0, sequences[:, 0]).chunk(4, dim=1)
    cell = start.sigmoid() * new.tanh()
    states = [out.sigmoid() * cell.tanh()]
    for step in sequences[:, 1:].unbind(1):
        rows = (step >= 0).nonzero().flatten()
        gates = linear(states[-1].index_select(0, rows), of_state)
        start, keep, new, out = (gates + inputs.index_select(0, step[rows])).chunk(4, dim=1)
        moved = keep.sigmoid() * cell.index_select(0, rows) + start.sigmoid() * new.tanh()
        cell = cell.index_copy(0, rows, moved)
        states.append(states[-1].index_copy(0, rows, out.sigmoid() * moved.tanh()))
    return states
