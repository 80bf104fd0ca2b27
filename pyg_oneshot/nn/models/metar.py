"""MetaR, from "Meta Relational Learning for Few-Shot Link Prediction in Knowledge Graphs"
(Chen et al. 2019).
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import BatchNorm1d, Flatten, LeakyReLU, Linear, Sequential, Unflatten
from torch.nn.functional import normalize

from pyg_oneshot.data.hiding import Relations
from pyg_oneshot.nn.conv.ablations import NoNeighborConv
from pyg_oneshot.nn.heads.metric_head import mean_of
from pyg_oneshot.nn.models.pair_model import Ends, Graph, PairModel


class MetaR(PairModel):
    r"""A relation is a translation :math:`\mathbf{R} = \mathrm{mean}\,\mathrm{MLP}([\mathbf{x}_h;
    \mathbf{x}_t])` over its examples, and a pair scores :math:`-\lVert \mathbf{x}_h + \mathbf{R} -
    \mathbf{x}_t \rVert`. Before that, :math:`\mathbf{R}` takes one first-order gradient step on
    the examples' margin loss against random tails, which in eval mode are always the same.

    As in the authors' code, that loss is a mean over the batch, so in training the step is divided
    by the number of relations. It reads neither neighbours nor paths.

    Args:
        num_entities: Entities of the graph.
        num_relations: Its relations.
        channels: Width of the entity vectors.
        widths: Of the perceptron's inner layers.
        step: Size of the gradient step.
        margin: Of the examples' loss.
    """

    KIND = "metar"
    entities: torch.nn.Embedding

    def __init__(
        self,
        num_entities: int,
        num_relations: int,
        channels: int = 100,
        widths: tuple[int, int] = (500, 200),
        step: float = 5.0,
        margin: float = 1.0,
    ) -> None:
        conv = NoNeighborConv(channels, channels, channels)
        super().__init__(num_entities, num_relations, channels, conv, 1, 0.0, (0.0, 0.0))
        self.arguments = {"channels": channels, "widths": widths, "step": step, "margin": margin}
        self.step, self.margin = step, margin
        self.relations.requires_grad_(False)
        # Dense Adam moves a rare entity much further than sparse Adam would, and it needs that.
        self.entities.sparse = False
        torch.nn.init.xavier_uniform_(self.entities.weight)
        sizes, self.learner = (2 * channels, *widths, channels), Sequential()
        for inputs, outputs in pairwise(sizes):
            torch.nn.init.xavier_normal_((lin := Linear(inputs, outputs)).weight)
            # The batch norm has one mean, scale and shift for the whole vector.
            norm = Sequential(Unflatten(1, (1, -1)), BatchNorm1d(1), Flatten())
            self.learner.extend([lin, norm, LeakyReLU()])
        del self.learner[-1]

    def encode_ends(
        self, graph: Graph, groups: Sequence[Ends], without: Relations = None
    ) -> list[Tensor]:
        # One look-up serves all, since each has a gradient as large as the table.
        pairs = [torch.stack(torch.broadcast_tensors(*ends), dim=-1) for ends in groups]
        rows = self.embed(graph, torch.cat([part.flatten() for part in pairs]))
        found = rows.split([part.numel() for part in pairs])
        return [own.view(*part.shape[:-1], -1) for own, part in zip(found, pairs, strict=True)]

    def head(self, support: Tensor, query: Tensor, mask: Tensor | None = None) -> Tensor:
        """The signature of every head. This one needs the entity table, so it is a method."""
        (head, tail), relation = query.float().chunk(2, dim=1), self.translation(support, mask)
        return -torch.cdist(tail - head, relation, compute_mode="donot_use_mm_for_euclid_dist")

    def own_logits(self, support: Tensor, query: Tensor) -> Tensor:
        head, tail = query.chunk(2, dim=2)
        return -(head + self.translation(support).unsqueeze(1) - tail).norm(dim=2)

    def translation(self, support: Tensor, mask: Tensor | None = None) -> Tensor:
        """``[ways, channels]``: each relation's vector, after its gradient step."""
        mask = torch.ones_like(support[..., 0], dtype=torch.bool) if mask is None else mask
        each = self.learner(support.flatten(0, 1)).unflatten(0, mask.shape)
        relation, step = (
            mean_of(each.float(), mask),
            self.step / (len(mask) if self.training else 1),
        )
        return relation - step * self._gradient(relation, support, mask)

    @torch.no_grad()
    def _gradient(self, relation: Tensor, support: Tensor, mask: Tensor) -> Tensor:
        head, tail = support.chunk(2, dim=2)
        generator = None if self.training else torch.Generator().manual_seed(0)
        shape = mask.shape if self.training else mask.shape[1:]
        rows = torch.randint(self.entities.num_embeddings, shape, generator=generator)
        moved = head + relation.unsqueeze(1)
        true, wrong = moved - tail, moved - self.entities.weight[rows.to(head.device)]
        violated = self.margin + true.norm(dim=2) > wrong.norm(dim=2)
        directions = normalize(true, dim=2) - normalize(wrong, dim=2)
        return mean_of(directions * violated.unsqueeze(2), mask)
