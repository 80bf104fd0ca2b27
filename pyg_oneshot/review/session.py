"""One review: the next pairs are worked out in the background, so a verdict never waits."""

import logging
from collections import Counter
from collections.abc import Callable
from threading import Event, Lock, Thread
from typing import Any

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io.verdict_journal import Conflict
from pyg_oneshot.io.verdicts import Pair, Row, Verdict, VerdictTable
from pyg_oneshot.reasoning import Explanation, Relation
from pyg_oneshot.review.store import Store

ROUND = 10
# Earlier suggestions are kept for a curator who is faster than the search.
_RESERVE = 40
_FACTS = 12

log = logging.getLogger(__name__)


class Session:
    """What the page shows of a relation, as JSON.

    Args:
        store: The verdicts.
        relation_of: Gives the relation under some verdicts, or None if it has no example yet.
        next_pairs: Gives so many pairs of a relation to judge.
        given: Verdicts that stand whatever the file says: examples and wrong pairs.
        name: The relation's, if it has one.
        is_audit: Whether the pairs are known facts.
    """

    def __init__(
        self,
        store: Store,
        relation_of: Callable[[VerdictTable], Relation | None],
        next_pairs: Callable[[Relation, int], list[Explanation]],
        given: dict[Pair, Verdict],
        name: str | None = None,
        is_audit: bool = False,
    ) -> None:
        self.store, self.graph, self.name, self.is_audit = store, store.graph, name, is_audit
        self._relation_of, self._next_pairs, self._given = relation_of, next_pairs, given
        self._relation: Relation | None = None
        self._queue: list[Explanation] = []
        self._seen: dict[tuple[int, ...], Explanation] = {}
        self._answered: dict[Pair, Verdict] | None = None  # the verdicts that the queue is for
        self._expected: float | None = None
        self._problem = ""
        self._due, self._model = Event(), Lock()
        self._is_open, self._worker = True, Thread(target=self._work, daemon=True)
        self._due.set()
        self._worker.start()

    def close(self) -> None:
        """Let the search end. Python would abort if it left while torch was at work."""
        self._is_open = False
        self._due.set()
        self._worker.join()

    def state(self) -> dict[str, Any]:
        """The counts, the history and the next pairs. It does not wait for the search."""
        status = self.store.get_status()
        verdicts = status.verdicts
        if is_busy := verdicts != self._answered:
            self._due.set()
        waiting = [found for found in self._queue if found.pair not in verdicts]
        return {
            "name": self.name or status.name,
            "audit": self.is_audit,
            "file": str(self.store.path),
            "busy": is_busy,
            "has_example": self._relation is not None,
            "evidence": self._relation.evidence if self._relation else (),
            "notice": " ".join(filter(None, [self._problem, *status.get_messages()])),
            "conflicts": list(map(self._describe_conflict, status.conflicts)),
            "can_save": status.can_save,
            "expected": self._expected,
            "counts": Counter(verdicts.values()),
            "next": [self._card(found) for found in waiting[:3]],
            "history": [self._pair(pair) | {"verdict": own} for pair, own in verdicts.items()][
                ::-1
            ],
        }

    def judge(self, pair: Pair, verdict: Verdict | None, previous: Verdict | None) -> bool:
        """Call :meth:`Store.set_verdict`, unless ``verdict`` contradicts the command line."""
        if {self._given.get(pair), verdict} == {"accept", "reject"}:
            both = shown(tuple(map(self.graph.display, pair)))
            raise InputError(f"the command line says to {self._given[pair]} {both}")
        return self.store.set_verdict(pair, verdict, previous=previous)

    def explanation(self, pair: Pair) -> Explanation:
        """A pair's reasons, as they were when it was last suggested."""
        if pair not in self._seen:
            if self._relation is None:
                raise InputError("give a first example")
            with self._model:
                self._seen[pair] = self._relation.explain(*(self.graph.entities[e] for e in pair))
        return self._seen[pair]

    def card(self, pair: Pair) -> dict[str, Any]:
        """All that the page shows of any pair."""
        return self._card(self.explanation(pair))

    def entity(self, index: int) -> dict[str, Any]:
        """An entity's label and name."""
        return {"label": self.graph.entities[index], "name": self.graph.display(index)}

    def _create_table(self, verdicts: dict[Pair, Verdict]) -> VerdictTable:
        """Return ``verdicts`` by label, without the relation, which the store has checked."""
        labels = self.graph.entities
        rows = [Row(labels[head], labels[tail], v) for (head, tail), v in verdicts.items()]
        return VerdictTable(rows, source=str(self.store.path))

    def _describe_conflict(self, conflict: Conflict) -> dict[str, Any]:
        head, tail = (
            {"label": label, "name": self.graph.names.get(label, label)}
            for label in (conflict.head, conflict.tail)
        )
        return {
            "head": head,
            "tail": tail,
            "page": conflict.page_verdict,
            "file": conflict.file_verdict,
            "verdict": conflict.get_effective_verdict(),
        }

    def _pair(self, pair: tuple[int, ...]) -> dict[str, Any]:
        return {"head": self.entity(pair[0]), "tail": self.entity(pair[1])}

    def _card(self, found: Explanation) -> dict[str, Any]:
        graph, card = self.graph, self._pair(found.pair)
        for end, index in zip(card.values(), found.pair, strict=True):
            end["types"], end["facts"] = (
                graph.display_types(index),
                graph.display_facts(index, _FACTS),
            )
            end["degree"] = int(graph.adjacency.degree[index])
        reasons = [{"kind": r.kind, "weight": r.weight, "text": r.text} for r in found.reasons]
        return card | {"score": found.score, "probability": found.probability, "reasons": reasons}

    def _work(self) -> None:
        while self._is_open and self._due.wait():
            self._due.clear()
            verdicts = self._answered
            try:
                if (verdicts := self.store.get_verdicts()) != self._answered:
                    with self._model:
                        self._search(verdicts)
                    self._problem = ""
            except Exception as error:
                # The page must hear of it, and the next verdict may mend it.
                log.error(error, exc_info=not isinstance(error, InputError))
                self._problem = str(error)
            self._answered = verdicts

    def _search(self, verdicts: dict[Pair, Verdict]) -> None:
        relation = self._relation_of(self._create_table(verdicts))
        waiting = [found for found in self._queue if found.pair not in verdicts]
        fresh = []
        if relation is not None:
            fresh = self._next_pairs(relation, ROUND if len(waiting) > ROUND else _RESERVE)
        chances = [found.probability for found in fresh[:ROUND] if found.probability is not None]
        pairs = {found.pair for found in fresh}
        kept = [found for found in waiting if found.pair not in pairs] if fresh else []
        self._seen |= {found.pair: found for found in fresh}
        self._expected = sum(chances) if chances else None
        self._relation, self._queue = relation, [*fresh, *kept][:_RESERVE]
