"""A trained model on one graph, scored in chunks with each entity encoded once."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.data.convert import check_edge_attributes
from pyg_oneshot.data.hiding import without_relations
from pyg_oneshot.errors import InputError
from pyg_oneshot.evaluation.findings import Edge, Finding, Group
from pyg_oneshot.evaluation.interface import Added, Answers

if TYPE_CHECKING:  # Importing PyG takes seconds, which the other scorers need not wait for.
    from torch_geometric.data import Data

    from pyg_oneshot.nn import PairModel

# Entities or pairs handled at once: few enough to stay in the processor's cache.
_CHUNK = 2048
_EXPLAINED = 128  # pairs whose attention is looked at together


class TrainedModel:
    """A model of ``nn`` as a :class:`GraphModel`, with the graph that its vectors follow."""

    def __init__(self, module: PairModel, graph: KnowledgeGraph) -> None:
        self.module, self.graph, self.card = module, graph, module.card

    def save(self, folder: str | Path) -> None:
        self.module.save(folder, self.graph)

    def with_names(self, names: bool | None) -> TrainedModel:
        if names:
            raise InputError(
                "names are evidence for the evidence ranker, and this is another model"
            )
        return self

    def evidence(self, graph: KnowledgeGraph) -> tuple[str, ...]:
        return ("structure",)

    def bind(self, graph: KnowledgeGraph, cache: bool = False) -> ModelScorer:
        return ModelScorer(self.module, graph)

    def fitted(self, data: Any, **options: Any) -> TrainedModel:
        raise InputError("fit trains the evidence ranker further, and this is another model")


class ModelScorer:
    """A :class:`RankingScorer` for a :class:`~pyg_oneshot.nn.PairModel`.

    It puts the model in eval mode and keeps entity vectors, so make a new one after training.
    Indices refer to the nodes of ``graph``, which may be a batch with ``n_id``.
    """

    def __init__(self, model: PairModel, graph: KnowledgeGraph | Data) -> None:
        self.model = model.eval()
        self.device = model.device
        self.graph = _drop_unknown_relations(graph, model.known_relations)
        entity_count = model.adjacency(self.graph).num_entities
        self._vectors = torch.empty(entity_count, model.channels, device=self.device)
        self._encoded = torch.zeros(entity_count, dtype=torch.bool)
        self._last_pairs: dict[tuple[int, ...], Tensor] = {}

    def ranking(self, examples: Tensor) -> ModelRanking:
        """The relation that ``[n, 2]`` pairs are examples of."""
        return ModelRanking(self, examples)

    def kernel(self, judged: ndarray) -> Unrelated:
        """A verdict bears only on the pairs that share its head or its tail."""
        return Unrelated(len(judged), len(self._encoded))

    @torch.no_grad()
    def tail_scores(
        self, supports: Tensor, heads: Tensor, tails: Tensor, backwards: bool = False
    ) -> Iterator[Tensor]:
        """See :class:`Scorer`; ``backwards`` exchanges the parts of ``heads`` and ``tails``.

        Entity prediction uses no paths, as in the paper.
        """
        examples = self._vectors_of(*map(self._end, supports.unbind(2)))
        chunks = self._end(tails).split(_CHUNK)
        for given in self._end(heads).unsqueeze(1).split(max(_CHUNK // len(chunks[0]), 1)):
            scores = []
            for chunk in chunks:
                pairs = self._vectors_of(*((chunk, given) if backwards else (given, chunk)))
                logits = self.model.head(examples, pairs.flatten(0, 1))
                scores.append(logits.unflatten(0, pairs.shape[:2]))
            yield from torch.cat(scores, dim=1).transpose(1, 2).cpu()

    @torch.no_grad()
    def relation_scores(
        self, supports: Sequence[Tensor], hidden: Sequence[int], pairs: Tensor
    ) -> Tensor:
        model, sizes = self.model, torch.tensor([len(support) for support in supports])
        relation = torch.tensor(hidden).repeat_interleave(sizes)
        examples = model.encode_pairs(self.graph, torch.cat(list(supports)), relation)
        examples = pad_sequence(list(examples.split(sizes.tolist())), batch_first=True)
        mask = (torch.arange(examples.size(1)) < sizes.unsqueeze(1)).to(self.device)
        queries = self._pairs(pairs).split(_CHUNK)
        return torch.cat([model.head(examples, chunk, mask) for chunk in queries]).cpu()

    def _pairs(self, pairs: Tensor) -> Tensor:
        """Pairs with their paths. Support draws ask about nearly the same ones, so those of the
        last call are kept.
        """
        keys, last = list(map(tuple, pairs.tolist())), self._last_pairs
        new = torch.tensor(
            [key for key in dict.fromkeys(keys) if key not in last], dtype=torch.long
        )
        for chunk in new.split(_CHUNK // 4) if len(new) else ():
            if self.model.reads_pair:
                vectors = self.model.encode_pairs(self.graph, chunk)
            else:
                paths = self.model.encode_paths(self.graph, chunk)
                head, tail = self._entities(chunk).unbind(1)
                vectors = self.model.combine(head, tail, paths)
            last.update(zip(map(tuple, chunk.tolist()), vectors, strict=True))
        self._last_pairs = {key: last[key] for key in keys}
        return torch.stack([last[key] for key in keys])

    def _end(self, nodes: Tensor) -> Tensor:
        """Entities' vectors, or the entities themselves if each pair has its own."""
        return nodes if self.model.reads_pair else self._entities(nodes)

    def _vectors_of(self, heads: Tensor, tails: Tensor) -> Tensor:
        if self.model.reads_pair:
            return self.model.encode_ends(self.graph, [(heads, tails)])[0]
        return self.model.combine(heads, tails)

    def _entities(self, nodes: Tensor) -> Tensor:
        for chunk in nodes[~self._encoded[nodes]].unique().split(_CHUNK):
            self._vectors[chunk] = self.model.attend(self.graph, chunk)[0].float()
            self._encoded[chunk] = True
        return self._vectors[nodes]


def _drop_unknown_relations(
    graph: KnowledgeGraph | Data, known_relations: Tensor
) -> KnowledgeGraph | Data:
    """Return the graph without the relations that the model was not trained with."""
    unknown = (~known_relations).nonzero().flatten().tolist()
    if not hasattr(graph, "n_id"):
        return without_relations(KnowledgeGraph.of(graph), unknown)
    # A batch stays a Data, because a KnowledgeGraph has no `n_id`.
    batch: Any = graph
    check_edge_attributes(batch)
    is_known = ~torch.isin(batch.edge_type, batch.edge_type.new_tensor(unknown))
    return copy(batch).update(
        {"edge_index": batch.edge_index[:, is_known], "edge_type": batch.edge_type[is_known]}
    )


@dataclass(frozen=True)
class Unrelated:
    """A :class:`Kernel` by which no two entities are alike."""

    judged: int
    entities: int

    def __call__(self, pairs: ndarray) -> ndarray:
        return np.zeros((len(pairs), self.judged), np.float32)

    def of_end(self, end: int, weights: ndarray) -> ndarray:
        return np.zeros(self.entities, np.float32)


@dataclass(frozen=True)
class ModelRanking:
    """A :class:`Ranking` by a model of ``nn``. Its reason is what the model attends to."""

    scorer: ModelScorer
    examples: Tensor
    backwards: bool = False

    def reversed(self) -> ModelRanking:
        return replace(self, backwards=not self.backwards)

    def scores(self, heads: Tensor, tails: Tensor) -> Tensor:
        rows = self.scorer.tail_scores(self.examples.unsqueeze(0), heads, tails, self.backwards)
        return torch.cat(list(rows))

    def pair_scores(self, pairs: Tensor) -> Tensor:
        scores = torch.empty(len(pairs))
        for head in pairs[:, 0].unique():
            rows = pairs[:, 0] == head
            scores[rows] = self.scores(head.view(1), pairs[rows, 1])[0]
        return scores

    def prior(self, allowed: Tensor) -> Tensor:
        tails = self.examples[:8, int(not self.backwards)].unique()
        return self.reversed().scores(tails, allowed).logsumexp(0)

    def shortlist(
        self, heads: Tensor, allowed: Tensor, count: int, bonus: ndarray | None = None
    ) -> tuple[Tensor, Tensor]:
        prior = self.reversed().prior(allowed)
        prior = prior if bonus is None else prior + torch.from_numpy(bonus)[allowed]
        tails = allowed[prior.topk(count).indices]
        return tails.expand(len(heads), -1), self.scores(heads, tails)

    def best(
        self,
        head: int,
        allowed: Tensor,
        top: int,
        bonus: ndarray | None = None,
        added: Added = None,
    ) -> Answers:
        scores = self.scores(torch.tensor([head]), allowed)[0]
        scores = scores + torch.from_numpy(added(allowed.numpy())) if added else scores
        scores, order = scores.sort(descending=True, stable=True)
        tails = allowed[order[:top]]
        return Answers(
            tails,
            scores[:top].clone(),
            self.findings(torch.cartesian_prod(torch.tensor([head]), tails)),
        )

    @torch.no_grad()
    def findings(self, pairs: Tensor) -> list[list[Finding]]:
        return [found for own in pairs.split(_EXPLAINED) for found in self._attended(own)]

    def _attended(self, pairs: Tensor) -> list[list[Finding]]:
        scorer, tails = self.scorer, pairs[:, 1]
        _, sample, alpha = scorer.model.attend(
            scorer.graph, pairs[:, 1], pairs=pairs.flip(1) if self.backwards else pairs
        )
        source, node = sample.edge_index
        edges = torch.stack([tails.to(node)[node], sample.edge_type, sample.sources[source]], dim=1)
        found = []
        for position in range(len(tails)):
            weight, best = alpha[node == position].mean(1).sort(descending=True, stable=True)
            heaviest = edges[node == position][best[:2]][weight[:2] > 0]
            shown = tuple(Edge(*edge) for edge in heaviest.tolist())
            found.append(
                [Finding(Group.ATTENTION, weight[:2].sum().item(), shown)] if shown else []
            )
        return found
