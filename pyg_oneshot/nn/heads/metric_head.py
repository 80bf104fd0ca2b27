"""What all heads share."""

import torch
from torch import Tensor
from torch.nn.functional import pad
from torch_geometric.nn.inits import reset


class Head(torch.nn.Module):
    """Scores queries against each relation's examples. A subclass implements :meth:`score`.

    Shapes:
        - **support:** ``[ways, shots, d]``
        - **query:** ``[queries, d]``
        - **mask:** ``[ways, shots]``, true where an example is present (optional)
        - **output:** ``[queries, ways]`` logits
    """

    # Set by a head that is built for one number of them.
    ways: int | None = None
    shots: int | None = None

    def reset_parameters(self) -> None:
        for layer in self.children():
            reset(layer)

    def forward(self, support: Tensor, query: Tensor, mask: Tensor | None = None) -> Tensor:
        if support.dim() != 3 or query.dim() != 2 or support.size(2) != query.size(1):
            raise ValueError(
                "expected support [ways, shots, d] and query [queries, d], "
                f"got {list(support.shape)} and {list(query.shape)}"
            )
        for name, fixed, given in zip(
            ("ways", "shots"), (self.ways, self.shots), support.shape[:2], strict=True
        ):
            if fixed not in (None, given):
                raise ValueError(f"this head was built with {name}={fixed}, and got {given}")
        mask = (
            support.new_ones(support.shape[:2], dtype=torch.bool) if mask is None else mask.bool()
        )
        return self.score(torch.where(mask.unsqueeze(2), support, 0), query, mask)

    def score(self, support: Tensor, query: Tensor, mask: Tensor) -> Tensor:
        """As ``forward``, with checked shapes, and zeros in place of the absent examples."""
        raise NotImplementedError


def mean_of(support: Tensor, mask: Tensor) -> Tensor:
    """``[ways, d]``: the mean of each way's present examples."""
    return (support * mask.unsqueeze(2)).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)


def labelled_sequence(support: Tensor, query: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """``[queries, examples + 1, d + ways]``, and which of those items are present.

    An example's vector is followed by its way, one-hot. The query comes last, with zeros there.
    """
    ways, shots, _ = support.shape
    labels = torch.eye(ways).to(support).repeat_interleave(shots, dim=0)
    examples = torch.cat([support.flatten(0, 1), labels], dim=1) * mask.view(-1, 1)
    items = [examples.expand(len(query), -1, -1), pad(query, (0, ways)).unsqueeze(1)]
    return torch.cat(items, dim=1), pad(mask.flatten(), (0, 1), value=True)


class MetricHead(Head):
    """Scores queries against the mean of each relation's examples, its prototype.

    A subclass implements :meth:`compare`.
    """

    def score(self, support: Tensor, query: Tensor, mask: Tensor) -> Tensor:
        return self.compare(mean_of(support, mask), query)

    def compare(self, prototype: Tensor, query: Tensor) -> Tensor:
        """``[ways, d]`` and ``[queries, d]`` to ``[queries, ways]`` logits."""
        raise NotImplementedError
