"""Pretrained vectors, out of one model and into another."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize
from torch_geometric.nn.kge import KGEModel, TransE

from pyg_oneshot.data.adjacency import edge_types_of
from pyg_oneshot.errors import InputError
from pyg_oneshot.nn.models.pair_model import PairModel


def vectors_of(model: PairModel | KGEModel) -> Tensor:
    """``[entities, d]``: a copy of a model's entity vectors; of complex ones, the real parts."""
    table = _table(model).detach()
    # PyG's TransE scores normalised rows, and leaves their lengths to chance.
    return normalize(table, model.p_norm) if isinstance(model, TransE) else table.clone()


@torch.no_grad()
def initialize(
    model: PairModel | KGEModel, vectors: Tensor, relations: Tensor | None = None
) -> None:
    """Put ``[entities, d]`` vectors, in the graph's order, in place of a model's entity vectors.

    ``relations`` are ``[relations, d]`` translations for a ``PairModel``, whose inverse relations
    get their negatives.
    """
    table = _table(model)
    if table.shape != vectors.shape:
        raise InputError(
            f"the model has {len(table):,} entities of width {table.size(1)}, "
            f"and the vectors have the shape {list(vectors.shape)}"
        )
    table.copy_(vectors)
    if relations is not None:
        forward, backward = edge_types_of(np.arange(len(relations))).T
        rows, relations = model.relations.weight, relations.to(table)
        rows[forward], rows[backward] = relations, -relations


def _table(model: PairModel | KGEModel) -> Tensor:
    table = model.entities if isinstance(model, PairModel) else model.node_emb
    if table is None:
        raise InputError("this model has no entity vectors")
    return table.weight
