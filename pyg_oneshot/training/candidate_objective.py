"""Entity prediction as the papers train it: against each relation's own candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from pyg_oneshot.data import Task
from pyg_oneshot.errors import InputError
from pyg_oneshot.nn import PairModel
from pyg_oneshot.training.entity_objective import EntityPrediction

# A relation of the graph needs more pairs than this to be a task, as in MetaR's data.
_FEWEST_PAIRS = 10


@dataclass
class CandidatePrediction(EntityPrediction):
    """A batch of ``ways`` small tasks, whose relations may repeat. Each has its own examples, its
    own queries, and ``negatives`` wrong tails from its relation's candidates: for each query, or
    with ``corrupt="support"`` for the examples. The arguments are those of the base class.
    """

    negatives: int = 1

    def __post_init__(self) -> None:
        ways, self.ways = self.ways, 1  # One relation is enough, since it may repeat.
        super().__post_init__()
        self.ways = ways
        if ways < 1:
            raise InputError("ways must be at least 1")
        everyone = torch.arange(len(self.split.graph.entities))
        lists = [self.split.candidates_of(task) for task in self._tasks]
        sizes = torch.tensor([len(everyone), *(0 if own is None else len(own) for own in lists)])
        listed = sizes[1:] > 0
        self._candidates = torch.cat([everyone, *(own for own in lists if own is not None)])
        self._ranges = (sizes.cumsum(0)[:-1] * listed, sizes[1:].where(listed, len(everyone)))

    def loss(self, model: PairModel) -> Tensor:
        sampler, by_support = self._sampler, self.corrupt == "support"
        task = sampler.usable[torch.randint(len(sampler.usable), (self.ways, 1, 1))]
        examples, asked = sampler.sample_each(task.flatten())
        support, query = self._pairs[examples], self._pairs[asked]
        start, count = (part[task] for part in self._ranges)
        shape = (self.ways, self.negatives, 1) if by_support else (*asked.shape, self.negatives)
        wrong = self._candidates[start + torch.randint(2**62, shape) % count]
        heads = support[:, None, :, 0] if by_support else query[..., :1]
        is_fact = self._is_fact(task, heads, wrong).to(model.device)

        groups = [
            (support[..., 0], support[..., 1]),
            (query[..., 0], query[..., 1]),
            (heads, wrong),
        ]
        without = self._twins.of(self._relations[task.unique()])
        given, true, corrupted = model.encode_ends(self.split.graph, groups, without)
        if by_support:
            ways = torch.cat([given.unsqueeze(1), corrupted], dim=1)
            logits = torch.stack(list(map(model.head, ways, true, strict=True)))
            is_fact = is_fact.any(2).unsqueeze(1)
        else:
            pairs = torch.cat([true.unsqueeze(2), corrupted], dim=2)
            logits = model.own_logits(given, pairs.flatten(1, 2)).view(pairs.shape[:3])
        own, others = logits[..., :1], logits[..., 1:].masked_fill(is_fact, -torch.inf)
        if self.margin is not None:
            return (self.margin - own + others).relu().mean()
        logits = torch.cat([own, others], dim=2).flatten(0, 1)
        return cross_entropy(logits, torch.zeros_like(logits[:, 0], dtype=torch.long))

    def _background(self) -> Sequence[Task]:
        return [task for task in self.split.background() if len(task.pairs) > _FEWEST_PAIRS]
