"""The labelled interface: a graph, an example, ranked answers."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.data.adjacency import is_backward, relation_of
from pyg_oneshot.data.hiding import MIN_PAIRS, without_relations
from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.evaluation import RankingScorer
from pyg_oneshot.progress import create_progress_bar, stage
from pyg_oneshot.reasoning.constraints import DeclaredConstraints
from pyg_oneshot.reasoning.judge import Judge
from pyg_oneshot.reasoning.labelled import (
    example_indices,
    known_of,
    pair_indices,
    pair_table,
    positive,
)
from pyg_oneshot.reasoning.models import load_model
from pyg_oneshot.reasoning.relation import Relation
from pyg_oneshot.reasoning.trial import trial, trial_of
from pyg_oneshot.reasoning.verdict_loading import Verdicts, load_verdicts

log = logging.getLogger(__name__)

Pairs = Iterable[Sequence[str]]

# Facts that stand for one of the graph's own relations in `classify`.
_OWN_EXAMPLES = 8
# A relation of the graph is a copy of the examples if this share of its facts are among them.
_COPIED_SHARE = 0.9


class Reasoner:
    """Answers questions about relations that are given by as little as one example.

    Args:
        graph: The facts to reason from.
        model: The folder of a trained model; by default the shipped evidence ranker, which needs
            no training on ``graph``.
        device: Where the model's network runs.
        names: True adds the meaning of names to the evidence, which needs the ``[text]`` extra.
            False leaves structure alone. By default the shipped model reads types and spelling,
            and a fitted one what it was fitted with.
    """

    def __init__(
        self,
        graph: KnowledgeGraph,
        model: str | Path | None = None,
        device: str = "cpu",
        names: bool | None = None,
    ) -> None:
        if not isinstance(graph, KnowledgeGraph):
            raise InputError("a Reasoner takes a KnowledgeGraph, as in KnowledgeGraph.read(path)")
        self.graph = graph
        self.model = load_model(model, graph, device).with_names(names)
        self._scorers: dict[frozenset[int], RankingScorer] = {}

    @property
    def evidence(self) -> tuple[str, ...]:
        """What the answers draw on. Every table has it too, as ``attrs["evidence"]``."""
        return self.model.evidence(self.graph)

    def relation(
        self,
        examples: Pairs | str | None = None,
        wrong: Pairs | None = None,
        name: str | None = None,
        verdicts: Verdicts | None = None,
        *,
        symmetric: bool | None = None,
        functional: bool | None = None,
        inverse_functional: bool | None = None,
    ) -> Relation:
        """The relation that (head, tail) pairs are examples of, or the graph's one of that name.

        Args:
            examples: A DataFrame's columns are found as those of a file of examples are.
            wrong: Pairs that it does not hold for. Lists leave them out, and learn from them.
            name: For the column ``relation``, which makes results triples. If the graph has a
                relation of that name, or of the one in ``verdicts``, its facts are examples too.
            verdicts: A file or a DataFrame with the columns ``head``, ``tail`` and ``verdict``.
                Its accepted pairs are examples too, and its rejected ones wrong.
            symmetric: Whether the reverse of every pair holds too. None infers it.
            functional: Whether a head has at most one tail. None infers it.
            inverse_functional: Whether a tail has at most one head. None infers it.
        """
        declared = DeclaredConstraints(
            symmetric=symmetric, functional=functional, inverse_functional=inverse_functional
        )
        graph = self.graph
        relation = graph.relation_index(examples) if isinstance(examples, str) else None
        name = name if name is None else graph.relation_label(name)
        table = None if verdicts is None else load_verdicts(graph, verdicts)
        label = name
        if name is None and table and (file_relation := table.get_relation()):
            label = graph.relation_label(file_relation)
        if relation is None and label in graph.relations:
            relation = graph.relations.index(label)
        pairs = None if isinstance(examples, str) else examples
        known = known_of(graph, relation, pairs, wrong, table, name)
        if not len(known.examples) and relation is not None:
            raise InputError(
                f"the relation {shown(graph.relations[relation])} has no facts to serve as examples"
            )
        self._check_examples(known.examples, "a relation", relation is None)
        masked = _find_copied_relations(graph, known.accepted)
        if relation is not None:
            masked.add(relation)
        judge = Judge(self._scorer_without(frozenset(masked)), known, len(graph.entities), declared)
        return Relation(graph, judge, name, self.evidence)

    def audit(self, top: int = 20, progress: bool = False) -> pd.DataFrame:
        """The most doubtful facts of the whole graph: see :meth:`Relation.audit`.

        They are in the order of ``doubt``: by how much a score falls short of its relation's usual
        one, in units of their spread. Relations with fewer than five facts are not checked.
        """
        sizes, relations = self.graph.relation_sizes().tolist(), self.graph.relations
        checked = [label for label, size in zip(relations, sizes, strict=True) if size >= MIN_PAIRS]
        if not checked:
            raise InputError(f"no relation has the {MIN_PAIRS} facts that an audit needs")
        top = min(positive("top", top), len(self.graph.facts))
        tables, worst = [], np.full(top, -np.inf)
        for label in create_progress_bar(
            checked, "auditing", leave=False, delay=2, enabled=progress
        ):
            relation = self.relation(label, name=label)
            doubts = np.sort(relation.audited.shortfalls)[::-1][:top]
            # Reasons take time, and are sought only for the facts that can still be listed.
            if len(doubts := doubts[doubts > worst.min()]):
                table = relation.audit(len(doubts))
                table.insert(len(table.columns) - 1, "doubt", doubts.astype(np.float64))
                tables.append(table)
                worst = np.sort(np.r_[worst, doubts])[-top:]
        table = pd.concat(tables).sort_values("doubt", ascending=False, kind="stable")
        return table.head(top).reset_index(drop=True)

    def classify(
        self,
        pairs: Pairs,
        examples: Mapping[str, Pairs] | None = None,
        graph_relations: bool = False,
        top: int | None = None,
    ) -> pd.DataFrame:
        """Which relation each pair has: ``head``, ``tail``, ``relation``, ``score``, best first.

        Args:
            pairs: The (head, tail) pairs to ask about.
            examples: Pairs for each relation on offer; the keys are only labels.
            graph_relations: Whether the graph's own relations are on offer too. The column
                ``known`` then marks the facts that the graph has, which come first.
            top: The most relations to list for a pair; all by default.
        """
        top = top if top is None else positive("top", top)
        if not isinstance(examples, Mapping | None):
            raise InputError('examples must map names to pairs: {"language": [(head, tail)]}')
        offered = {
            name: (self._offered(given, shown(name)), -1)
            for name, given in (examples or {}).items()
        }
        if graph_relations:
            offered |= {name: own for name, own in self._own_examples() if name not in offered}
        if not offered:
            raise InputError("classify needs examples, or graph_relations (--graph-relations)")
        supports, hidden = zip(*offered.values(), strict=True)
        asked = pair_indices(self.graph, pairs)
        scores = torch.empty(0, len(offered))
        if len(asked):
            scores = self._scorer_without(frozenset()).relation_scores(supports, hidden, asked)

        own = {name: r for r, name in enumerate(self.graph.relations) if graph_relations}
        head, tail = asked.numpy().T[..., None]
        facts = np.broadcast_arrays(head, [own.get(name, -1) for name in offered], tail)
        known = self.graph.adjacency.edges_of(np.stack(facts, axis=2))[..., 0] >= 0
        order = np.lexsort((-scores.numpy(), ~known))[:, :top]
        row, column = np.arange(len(asked)).repeat(order.shape[1]), order.ravel()
        names, chosen = np.fromiter(offered, object), scores[row, column].double().numpy()
        table = pair_table(self.graph, asked[row], relation=names[column].tolist(), score=chosen)
        table.attrs["evidence"] = self.evidence
        return table.assign(known=known[row, column]) if graph_relations else table

    def evaluate(
        self,
        relations: int = 10,
        seed: int = 0,
        progress: bool = False,
        relation: str | None = None,
    ) -> pd.DataFrame:
        """How far to trust one example on this graph, or any number for the ``relation`` named.

        See :func:`~.trial.trial` and :func:`~.trial.trial_of`.
        """
        if relation is None:
            table = trial(self.graph, self.model, relations, seed, progress)
        else:
            table = trial_of(self.graph, self.model, self.graph.relation_index(relation), seed)
        table.attrs["evidence"] = self.evidence
        return table

    def fit(
        self, seed: int = 0, progress: bool = True, names: bool | None = None, **options: Any
    ) -> Self:
        """Go on training the evidence ranker on this graph's own relations.

        The present weights stay unless the new ones do better on relations held out from
        training. ``names`` is as for the class, and is saved with the weights. ``options`` are
        those of :func:`~pyg_oneshot.evidence.fit.fit_ranker`.
        """
        start = self.model.with_names(names)
        self.model = start.fitted(self.graph, seed=seed, progress=progress, **options)
        self._scorers = {}
        return self

    def save(self, folder: str | Path) -> None:
        """Write the model, for ``Reasoner(graph, model=folder)``."""
        self.model.save(folder)

    def _scorer_without(self, relations: frozenset[int]) -> RankingScorer:
        """The model on the graph less ``relations``. The whole graph's is kept, and the last other.

        Their facts are the examples. Left in the graph, they would teach that every true pair
        already has its edge.
        """
        if (scorer := self._scorers.get(relations)) is None:
            rest = without_relations(self.graph, sorted(relations))
            whole = {key: kept for key, kept in self._scorers.items() if not key}
            with stage("indexing the graph"):
                scorer = self.model.bind(rest, cache=True)
            self._scorers = (whole if relations else self._scorers) | {relations: scorer}
        return scorer

    def _offered(self, pairs: Pairs, owner: str) -> Tensor:
        indices = example_indices(self.graph, pairs)[0].unique(dim=0)
        self._check_examples(indices.numpy(), owner, True)
        return indices

    def _check_examples(self, pairs: np.ndarray, owner: str, given: bool) -> None:
        if not len(pairs):
            raise InputError(f"{owner} needs at least one (head, tail) example")
        # Among several examples, one such entity does no harm.
        if given and not self.graph.adjacency.degree[pairs].all(axis=1).any():
            entities = np.unique(pairs)
            for entity in entities[self.graph.adjacency.degree[entities] == 0][:5]:
                log.warning(f"{shown(self.graph.display(entity))} has no facts to learn from")

    def _own_examples(self) -> Iterable[tuple[str, tuple[Tensor, int]]]:
        for relation, name in enumerate(self.graph.relations):
            pairs = self.graph.pairs(relation)
            drawn = np.random.default_rng(0).permutation(len(pairs))[:_OWN_EXAMPLES]
            if len(drawn):
                yield name, (pairs[drawn], relation)


def _find_copied_relations(graph: KnowledgeGraph, examples: np.ndarray) -> set[int]:
    """Return the relations whose facts are nearly all ``examples``, as exported verdicts are."""
    if len(examples) < MIN_PAIRS:
        return set()
    edge_types = graph.adjacency.edge_type[graph.adjacency.edges_between(*examples.T)[1]]
    relations = relation_of(edge_types[is_backward(edge_types) == 0])
    shared_counts = np.bincount(relations, minlength=len(graph.relations))
    minimum = np.maximum(_COPIED_SHARE * graph.relation_sizes().numpy(), MIN_PAIRS)
    return set(np.flatnonzero(shared_counts >= minimum).tolist())
