"""One episodic loop for every model."""

from pyg_oneshot.training.candidate_objective import CandidatePrediction
from pyg_oneshot.training.entity_objective import EntityPrediction
from pyg_oneshot.training.fit_paper import fit_one_shot_model
from pyg_oneshot.training.joint import Joint
from pyg_oneshot.training.loop import Objective, Schedule, train
from pyg_oneshot.training.recipes import RECIPES, GraphRecipe
from pyg_oneshot.training.relation_objectives import RelationPrediction
from pyg_oneshot.training.state import History
from pyg_oneshot.training.triple_objective import TriplePrediction

__all__ = [
    "RECIPES",
    "CandidatePrediction",
    "EntityPrediction",
    "GraphRecipe",
    "History",
    "Joint",
    "Objective",
    "RelationPrediction",
    "Schedule",
    "TriplePrediction",
    "fit_one_shot_model",
    "train",
]  # fmt: skip
