"""An embedding model, such as PyG's TransE, under the one-shot protocols."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import Embedding

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.parallel import seeded

if TYPE_CHECKING:
    from torch_geometric.nn.kge import KGEModel

# Times that each example stands in a batch, each time beside another wrong triple.
_REPEATS = 8


class KGEScorer:
    """A :class:`~pyg_oneshot.evaluation.Scorer` for a trained ``KGEModel``.

    Each way starts as the trained relation that scores its examples highest, and is then trained
    on them by the model's own loss, while the entities stay as they are. So no support draw leaves
    a trace in the next. The graph's own relations are treated alike: if only new ones were trained
    further, they would win by the length of their vectors.

    Args:
        model: Trained with :class:`~pyg_oneshot.training.TriplePrediction`.
        graph: The graph that it was trained on.
        steps: Of Adam, for a way.
        learning_rate: Their size.
    """

    def __init__(
        self, model: KGEModel, graph: KnowledgeGraph, steps: int = 20, learning_rate: float = 0.02
    ) -> None:
        self.model, self.steps, self.learning_rate = model.eval(), steps, learning_rate
        self.device = model.node_emb.weight.device
        self.relations = graph.facts[:, 1].unique().to(self.device)

    def tail_scores(self, supports: Tensor, heads: Tensor, tails: Tensor) -> Iterator[Tensor]:
        new, tails = self._taught(list(supports)), tails.to(self.device)
        ways = torch.arange(len(supports), device=self.device).unsqueeze(1)
        for head in heads.to(self.device).unsqueeze(1):
            yield torch.stack([new(head, way, tails) for way in ways]).cpu()

    def relation_scores(
        self, supports: Sequence[Tensor], hidden: Sequence[int], pairs: Tensor
    ) -> Tensor:
        new, (head, tail) = self._taught(list(supports)), pairs.to(self.device).unbind(1)
        ways = torch.arange(len(supports), device=self.device).unsqueeze(1)
        return torch.stack([new(head, way, tail) for way in ways], dim=1).cpu()

    def _taught(self, supports: list[Tensor]) -> KGEModel:
        """A frozen copy of the model whose relations are those of ``supports``."""
        new = deepcopy(self.model).requires_grad_(False)
        nearest = torch.stack([self._nearest(pairs.to(self.device)) for pairs in supports])
        for name, table in list(new.named_children()):
            if name.startswith("rel_emb"):
                setattr(new, name, Embedding.from_pretrained(table.weight[nearest], freeze=False))
        way = torch.repeat_interleave(torch.tensor([len(pairs) for pairs in supports]))
        triples = torch.column_stack([torch.cat(supports), way]).repeat(_REPEATS, 1)
        head, tail, way = triples.to(self.device).unbind(1)
        trained = [p for p in new.parameters() if p.requires_grad]
        optimizer = torch.optim.Adam(trained, self.learning_rate)
        with seeded(0, self.device), torch.enable_grad():
            for _ in range(self.steps):
                optimizer.zero_grad()
                new.loss(head, way, tail).backward()
                optimizer.step()
        return new.requires_grad_(False)

    @torch.no_grad()
    def _nearest(self, pairs: Tensor) -> Tensor:
        scores = [self.model(head, self.relations, tail) for head, tail in pairs.unsqueeze(2)]
        return self.relations[torch.stack(scores).sum(0).argmax()]
