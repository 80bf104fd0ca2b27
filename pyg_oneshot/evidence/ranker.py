"""The evidence ranker as a whole: its weights, their checkpoint, and its way onto a graph."""

from copy import copy, deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import torch
from numpy import ndarray

from pyg_oneshot.data import KnowledgeGraph, TaskSplit
from pyg_oneshot.evidence.comparison import comparison_columns
from pyg_oneshot.evidence.descriptions import Descriptions, Reading, source_of
from pyg_oneshot.evidence.migration import migrated, migrated_settings
from pyg_oneshot.evidence.network import SymmetricNetwork
from pyg_oneshot.evidence.scorer import EvidenceScorer
from pyg_oneshot.evidence.table import columns
from pyg_oneshot.io import checkpoint
from pyg_oneshot.io.checkpoint import Checkpoint
from pyg_oneshot.parallel import together

SHIPPED = Path(__file__).with_name("weights")
NAME_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class EvidenceRanker(torch.nn.Module):
    """A :class:`~pyg_oneshot.evaluation.GraphModel` of two small networks.

    ``pairs`` scores pairs for a relation, and ``relations`` compares two pairs.
    Their inputs mean the same on every graph, so one set of weights serves any graph, with or
    without types and names.

    Args:
        channels: Width of the hidden layers.
        name_encoder: The text encoder that gives vectors of names, if they are to be evidence.
        reading: How labels are read, as in :class:`Descriptions`.
        name_revision: That of ``name_encoder``, which a checkpoint records.

    Attributes:
        paper_model: The paper's model, which ``fit`` may add for graphs with that one's relations.
    """

    KIND = "evidence-ranker"

    def __init__(
        self,
        channels: int = 64,
        name_encoder: str | None = None,
        reading: Reading = "inferred",
        name_revision: str | None = None,
    ) -> None:
        super().__init__()
        self.channels, self.name_encoder, self.reading = channels, name_encoder, reading
        self.name_revision = name_revision
        self.card: dict[str, Any] = {}
        self.pairs = _network({c.name: c.mirror for c in columns()}, channels, context=True)
        self.relations = _network(comparison_columns(), channels // 2, context=False)
        self.paper_model: Checkpoint | None = None
        self._described: tuple[tuple, Descriptions] | None = None

    @property
    def device(self) -> torch.device:
        """Where the networks run. Features are always worked out on the CPU."""
        return self.pairs.mirror.device

    def with_names(self, names: bool | None) -> EvidenceRanker:
        """The same weights, with name vectors, or with structure alone. None changes nothing."""
        if names is None:
            return self
        new = copy(self)
        new.name_encoder = (self.name_encoder or NAME_ENCODER) if names else None
        if not names or self.reading == "none":
            new.reading = "inferred" if names else "none"
        return new

    def describe(self, graph: KnowledgeGraph) -> Descriptions:
        """The graph's types and names. The last are kept, since hiding facts leaves them alike."""
        encoder = self.name_encoder
        source = (self.reading, encoder, graph.entities, graph.names, graph.types)
        if self._described is None or self._described[0] != source:
            embed = encoder and partial(_name_vectors, encoder, self.name_revision, graph.piped)
            self._described = source, Descriptions(graph, self.reading, embed or None)
        return self._described[1]

    def evidence(self, graph: KnowledgeGraph) -> tuple[str, ...]:
        """What it reads of this graph: structure, and perhaps types, spelling and name vectors."""
        weighed = self.pairs.weighed() | self.relations.weighed()
        used = [s for s in self.describe(graph).sources if s in map(source_of, weighed)]
        return ("structure", *(source.replace("vectors", "name vectors") for source in used))

    def bind(self, graph: KnowledgeGraph, cache: bool = False) -> EvidenceScorer:
        """The ranker at work on any graph."""
        descriptions, _ = together(partial(self.describe, graph), lambda: graph.adjacency)
        return EvidenceScorer(self, graph, descriptions, cache)

    def fitted(self, data: KnowledgeGraph | TaskSplit, **options: Any) -> EvidenceRanker:
        """A copy after :func:`~pyg_oneshot.evidence.fit.fit_ranker`."""
        from pyg_oneshot.evidence.fit import fit_ranker  # Training imports PyG.

        new = deepcopy(self, {id(self._described): self._described})
        fit_ranker(new, data, **options)
        return new

    def save(self, folder: str | Path) -> None:
        """Write a checkpoint, with ``card``."""
        settings = {name: getattr(self, name) for name in ("channels", "name_encoder", "reading")}
        if self.name_encoder:
            from pyg_oneshot.text.hub import revision_of  # The text package imports PyG.

            settings["name_revision"] = self.name_revision or revision_of(self.name_encoder)
        labels = {"pairs": self.pairs.names, "relations": self.relations.names}
        saved = Checkpoint(self.KIND, settings, self.state_dict(), labels, self.card)
        (saved.holding("encoder", self.paper_model) if self.paper_model else saved).save(folder)

    @classmethod
    def load(cls, folder: str | Path = SHIPPED) -> EvidenceRanker:
        """Read a checkpoint; by default, the weights that ship with the package."""
        with checkpoint.reading(folder):
            saved, paper_model = Checkpoint.load(folder, cls.KIND).parted("encoder")
            ranker = cls(**migrated_settings(saved))
            networks = {"pairs": ranker.pairs, "relations": ranker.relations}
            ranker.load_state_dict(migrated(saved, networks).tensors)
        ranker.card, ranker.paper_model = saved.card, paper_model
        return ranker.eval()


def _network(mirrors: dict[str, str], channels: int, context: bool) -> SymmetricNetwork:
    linear = [name for name in mirrors if source_of(name) != "structure"]
    return SymmetricNetwork(mirrors, channels, context, linear)


def _name_vectors(encoder: str, revision: str | None, piped: bool, names: list[str]) -> ndarray:
    from pyg_oneshot.text.names import name_vectors  # The text package imports PyG.

    return name_vectors(names, encoder, revision, piped)
