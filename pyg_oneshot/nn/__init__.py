"""Layers, heads and models: tensors in, tensors out."""

from pyg_oneshot.nn.cnn_encoder import CNNEncoder
from pyg_oneshot.nn.concept_fusion import ConceptFusion
from pyg_oneshot.nn.concept_gate import ConceptGate
from pyg_oneshot.nn.conv.ablations import AblatedAttnConv, NoNeighborConv
from pyg_oneshot.nn.conv.cogkr_conv import CogKRConv
from pyg_oneshot.nn.conv.encoders import ENCODERS
from pyg_oneshot.nn.conv.faan_conv import FAANConv
from pyg_oneshot.nn.conv.fsrl_conv import FSRLConv
from pyg_oneshot.nn.conv.gmatching_conv import GMatchingConv
from pyg_oneshot.nn.conv.neighbor_conv import NeighborConv
from pyg_oneshot.nn.conv.padded import PaddedAttnConv, PaddedGMatchingConv
from pyg_oneshot.nn.conv.rel_query_attn_conv import RelQueryAttnConv
from pyg_oneshot.nn.description_fusion import DescriptionFusion
from pyg_oneshot.nn.heads.edge_match_head import EdgeMatchHead
from pyg_oneshot.nn.heads.fixed_metric_head import FixedMetricHead
from pyg_oneshot.nn.heads.gnn_head import GNNHead
from pyg_oneshot.nn.heads.hatt_head import HATTHead
from pyg_oneshot.nn.heads.learned_metric_head import LearnedMetricHead
from pyg_oneshot.nn.heads.metric_head import Head, MetricHead
from pyg_oneshot.nn.heads.prior_metric_head import PriorMetricHead
from pyg_oneshot.nn.heads.snail_head import SNAILHead
from pyg_oneshot.nn.joint_embedding import JointEmbedding
from pyg_oneshot.nn.mlman import MLMAN
from pyg_oneshot.nn.models.gmatching import GMatching, MatchingHead
from pyg_oneshot.nn.models.metar import MetaR
from pyg_oneshot.nn.models.one_shot_model import HEADS, ModelSettings, OneShotModel
from pyg_oneshot.nn.models.pair_model import PairModel
from pyg_oneshot.nn.models.rescal import RESCAL
from pyg_oneshot.nn.models.vectors import initialize, vectors_of
from pyg_oneshot.nn.path_encoder import PathEncoder
from pyg_oneshot.nn.residual_encoder import ResidualEncoder

__all__ = [
    "ENCODERS",
    "HEADS",
    "MLMAN",
    "RESCAL",
    "AblatedAttnConv",
    "CNNEncoder",
    "CogKRConv",
    "ConceptFusion",
    "ConceptGate",
    "DescriptionFusion",
    "EdgeMatchHead",
    "FAANConv",
    "FSRLConv",
    "FixedMetricHead",
    "GMatching",
    "GMatchingConv",
    "GNNHead",
    "HATTHead",
    "Head",
    "JointEmbedding",
    "LearnedMetricHead",
    "MatchingHead",
    "MetaR",
    "MetricHead",
    "ModelSettings",
    "NeighborConv",
    "NoNeighborConv",
    "OneShotModel",
    "PaddedAttnConv",
    "PaddedGMatchingConv",
    "PairModel",
    "PathEncoder",
    "PriorMetricHead",
    "RelQueryAttnConv",
    "ResidualEncoder",
    "SNAILHead",
    "initialize",
    "vectors_of",
]  # fmt: skip
