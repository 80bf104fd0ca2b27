"""How each of the papers' graph models is built and trained, by the name that the tables use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import torch
from torch.nn import Module
from torch_geometric.nn import ComplEx, DistMult, RotatE, TransE

from pyg_oneshot.data import KnowledgeGraph, Task, TaskSplit
from pyg_oneshot.evaluation import KGEScorer, ModelScorer, Scorer
from pyg_oneshot.nn import RESCAL, GMatching, MetaR, ModelSettings, OneShotModel, PairModel
from pyg_oneshot.nn.models.vectors import initialize, vectors_of
from pyg_oneshot.parallel import seeded
from pyg_oneshot.training.candidate_objective import CandidatePrediction
from pyg_oneshot.training.entity_objective import EntityPrediction
from pyg_oneshot.training.graph_episodes import findable_tasks
from pyg_oneshot.training.joint import Joint
from pyg_oneshot.training.loop import Schedule, train
from pyg_oneshot.training.relation_objectives import RelationPrediction
from pyg_oneshot.training.state import History
from pyg_oneshot.training.triple_objective import TriplePrediction

# A check on dev takes at most this many pairs and candidates, so that it costs less than training.
_DEV_PAIRS, _DEV_CANDIDATES = 40, 1000


@dataclass(frozen=True)
class GraphRecipe:
    """A model and its training. Called with a split, a seed and a device, it gives a scorer.

    Args:
        model: Makes the untrained model for a graph.
        objectives: Each makes an objective for a split. They get fewer ways where it has few
            tasks, and learn from the background's relations where it has none.
        schedule: Steps and rate.
        keep: The weights that did ``"best"`` on dev, or the ``"last"``.
        pretrained: Makes the TransE model whose vectors it starts from.
    """

    model: Callable[[KnowledgeGraph], Module]
    objectives: tuple[partial, ...]
    schedule: Schedule
    keep: Literal["best", "last"] = "best"
    pretrained: GraphRecipe | None = None

    def __call__(self, split: TaskSplit, seed: int = 0, device: str = "cpu") -> Scorer:
        return self.scorer(self.train(split, seed, device)[0], split)

    def train(
        self, split: TaskSplit, seed: int = 0, device: str = "cpu", **options: Any
    ) -> tuple[Any, History]:
        """The trained model and its checks on dev. ``options`` are those of :func:`train`."""
        split = _short_dev(self._facts(split.for_training()))
        with seeded(seed):
            model: Any = self.model(split.graph)
        if self.pretrained:
            source = self.pretrained.train(split, seed, device, progress=False)[0].cpu()
            relations = source.rel_emb.weight[: len(split.graph.relations)]
            initialize(model, vectors_of(source), relations)
        objective = Joint(*(make(split, **_fitting(make, split)) for make in self.objectives))
        schedule, options = replace(self.schedule, seed=seed), {"progress": False, **options}
        return model, train(model.to(device), objective, schedule, keep=self.keep, **options)

    def scorer(self, model: Any, split: TaskSplit) -> Scorer:
        """The trained model on the split's graph."""
        kind = ModelScorer if isinstance(model, PairModel) else KGEScorer
        return kind(model, self._facts(split).graph)

    def with_settings(self, **settings: Any) -> GraphRecipe:
        """A recipe of the paper's model with other ``ModelSettings``, such as another encoder."""
        assert isinstance(self.model, partial)
        return replace(self, model=_paper(replace(self.model.keywords["settings"], **settings)))

    def _facts(self, split: TaskSplit) -> TaskSplit:
        # An embedding model has no episodes, so it learns the training tasks as facts.
        return split.absorbed() if self.objectives[0].func is TriplePrediction else split


def _fitting(make: partial, split: TaskSplit) -> dict[str, Any]:
    """The arguments that an objective needs changed for a split with few tasks, or none."""
    if make.func is TriplePrediction:
        return {}
    given, train = make.keywords, _usable(split.train)
    if make.func is RelationPrediction:
        own = _usable(split.background())
        if not train:
            return {"ways": min(given["ways"], own), "extra_ways": 0, "background": True}
        return {
            "ways": min(given["ways"], train),
            "extra_ways": min(given.get("extra_ways", 0), own),
        }
    if make.func is CandidatePrediction and (train or given.get("background")):
        return {}
    # An entity episode hides its relations whole, so it must leave most of the graph standing.
    most = max((train + _usable(findable_tasks(split))) // 8, 1)
    return {"ways": min(given["ways"], most), "background": True}


def _usable(tasks: Sequence[Task]) -> int:
    return sum(len(task.pairs) > 1 for task in tasks)


def _short_dev(split: TaskSplit) -> TaskSplit:
    dev, everyone = [], torch.arange(len(split.graph.entities))
    for task in split.dev:
        candidates = everyone if task.candidates is None else task.candidates
        few = candidates[:: len(candidates) // _DEV_CANDIDATES + 1]
        dev.append(replace(task.some_pairs(_DEV_PAIRS), candidates=few))
    return replace(split, dev=dev)


def _paper(settings: ModelSettings) -> partial:
    return partial(OneShotModel.of, settings=settings)


def _sized(kind: type, graph: KnowledgeGraph, **arguments: Any) -> Module:
    return kind(len(graph.entities), len(graph.relations), **arguments)


def _schedule(steps: int, rate: float) -> Schedule:
    return Schedule(steps, rate, steps // 4, decay=True)


def _embedding(kind: type, rate: float, width: int = 64, **arguments: Any) -> GraphRecipe:
    model = partial(_sized, kind, hidden_channels=width, sparse=True, **arguments)
    return GraphRecipe(model, (partial(TriplePrediction, batch=4096),), _schedule(1500, rate))


_RELATIONS = partial(RelationPrediction, ways=10, queries=10)
_TAILS = partial(CandidatePrediction, ways=20, queries=10, negatives=20)
_BY_MARGIN = partial(CandidatePrediction, corrupt="query")
_SHAPE = ModelSettings(init_std=0.3)
_ENCODERS = {"GNN": "gnn", "GCN": "gcn", "FSRL": "fsrl", "FAAN": "faan", "Att": "attention"}

#: The recipes by name. One that ends in ``-entity`` is trained to find tails, as MetaR is.
RECIPES = {
    f"{name}-{metric}": GraphRecipe(
        _paper(replace(_SHAPE, encoder=encoder, head=head)),
        (_RELATIONS,),
        _schedule(600, 0.005),
        "last",
    )
    for metric, head in (("FMetric", "fixed"), ("LMetric", "learned"))
    for name, encoder in _ENCODERS.items()
}
for _name in ("GCN", "Att"):
    _shape = ModelSettings(
        path_length=0,
        dropout=0.1,
        init_std=1.0,
        encoder=f"padded-{_ENCODERS[_name]}",
        entity_std=1.0,
    )
    RECIPES[f"{_name}-FMetric-entity"] = GraphRecipe(
        _paper(_shape), (_TAILS,), _schedule(3000, 0.002), "last"
    )
    RECIPES[f"{_name}-FMetric-joint"] = replace(
        RECIPES[f"{_name}-FMetric"], objectives=(_RELATIONS, _TAILS)
    )

RECIPES["Additions"] = GraphRecipe(
    _paper(ModelSettings(root=True, dropout=0.4, init_std=0.5)),
    (partial(RelationPrediction, ways=51, queries=5, extra_ways=90),),
    _schedule(1500, 0.01),
)
RECIPES |= {
    "Additions-edge-match": RECIPES["Additions"].with_settings(head="edge-match"),
    "Additions-entity": GraphRecipe(
        _paper(
            ModelSettings(
                64, path_length=0, head="prior", root=True, product=True, dropout=0.0, init_std=0.5
            )
        ),
        (
            partial(
                EntityPrediction,
                ways=32,
                queries=6,
                background=True,
                negatives=128,
                corrupt="query",
            ),
        ),
        _schedule(2400, 0.005),
    ),
    "TransE": _embedding(TransE, 0.02, p_norm=2),
    "DistMult": _embedding(DistMult, 0.003),
    "ComplEx": _embedding(ComplEx, 0.003),
    "RotatE": _embedding(RotatE, 0.005, margin=2),
    # A relation is a matrix, and at the full width a step would cost ten times the others'.
    "RESCAL": _embedding(RESCAL, 0.004, width=32),
    "GMatching": GraphRecipe(
        partial(_sized, GMatching),
        (partial(_BY_MARGIN, ways=1, queries=128, margin=5),),
        _schedule(32000, 0.001),
        "last",
    ),
    "MetaR-background": GraphRecipe(
        partial(_sized, MetaR),
        (partial(_BY_MARGIN, ways=1024, queries=3, margin=1, background=True),),
        _schedule(16000, 0.003),
        "last",
    ),
}
_TRANSE = _embedding(TransE, 0.02, 100, p_norm=2)
RECIPES["GMatching-pretrained"] = replace(
    RECIPES["GMatching"], schedule=_schedule(6000, 0.001), pretrained=_TRANSE
)
RECIPES["MetaR-pretrained"] = GraphRecipe(
    partial(_sized, MetaR),
    (partial(_BY_MARGIN, ways=1024, queries=3, margin=1),),
    _schedule(4000, 0.001),
    pretrained=_TRANSE,
)
