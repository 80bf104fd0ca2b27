"""The one place that tells the kinds of graph model apart: by what their checkpoint says."""

from pathlib import Path

import torch

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.evaluation import GraphModel, TrainedModel
from pyg_oneshot.evidence import SHIPPED, EvidenceRanker
from pyg_oneshot.io.checkpoint import Checkpoint
from pyg_oneshot.parallel import usable_device


def load_model(
    folder: str | Path | None, graph: KnowledgeGraph, device: str | torch.device = "cpu"
) -> GraphModel:
    """The model in ``folder``, or the shipped one, ready for ``graph``."""
    folder = SHIPPED if folder is None else folder
    if (kind := Checkpoint.kind_of(folder)) == EvidenceRanker.KIND:
        return EvidenceRanker.load(folder).to(usable_device(device))
    # Importing PyG takes longer than most answers do.
    from pyg_oneshot.nn import GMatching, MetaR, OneShotModel

    model = {other.KIND: other for other in (GMatching, MetaR)}.get(kind, OneShotModel)
    return TrainedModel(model.load(folder, graph).to(usable_device(device)), graph)
