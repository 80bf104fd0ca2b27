"""The model interface, ranks, protocols, and scorers for the models of ``nn``."""

from pyg_oneshot.evaluation.baselines import Baseline, DirectEdge
from pyg_oneshot.evaluation.interface import GraphModel, Ranking, RankingScorer, Scorer
from pyg_oneshot.evaluation.kge_scorer import KGEScorer
from pyg_oneshot.evaluation.model_scorer import ModelScorer, TrainedModel
from pyg_oneshot.evaluation.protocols import evaluate_entities, evaluate_relations
from pyg_oneshot.evaluation.ranks import ranks, summarize
from pyg_oneshot.evaluation.report import benchmark_table

__all__ = [
    "Baseline", "DirectEdge", "GraphModel", "KGEScorer", "ModelScorer", "Ranking", "RankingScorer",
    "Scorer", "TrainedModel", "benchmark_table", "evaluate_entities", "evaluate_relations", "ranks",
    "summarize",
]  # fmt: skip
