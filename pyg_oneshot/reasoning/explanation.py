"""Why a pair got its score."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from pyg_oneshot.data import KnowledgeGraph
from pyg_oneshot.errors import short_address
from pyg_oneshot.evaluation.findings import LINKS, Edge, Finding, Group, Likeness
from pyg_oneshot.io.facts import Triple
from pyg_oneshot.io.output import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_REASONS_IN_A_ROW = 2
_ORDER = {group: position for position, group in enumerate(Group)}
# For evidence that is spread too thin for any few facts to show it.
_DIFFUSE = {
    Group.PATHS: "is reached by the example's steps, doubling back",
    Group.CLOSENESS: "the head and the tail have similar surroundings",
    Group.ANALOGY: "follows the pattern of the known pairs",
    Group.FACTS: "has surroundings like the example's",
    Group.ROLES: "has relations that tend to go with the example's",
    Group.WRONG: "given as wrong",
    Group.NO_REVERSE: "the reverse pair is not known, though the relation is symmetric",
    Group.LOW: "scores low among the relation's facts",
    Group.LONE_TAIL: "no other fact of the relation has this tail",
    Group.NEAR: "lies near the example",
    Group.TYPE: "has a type that suits the relation",
    Group.NAME: "has a name that suits the relation",
    Group.NAMESAKE: "the two names, or their neighbours', are a little alike",
}
_ABOUT_KNOWN = {
    Group.SYMMETRIC: "the reverse pair ({head}, {tail}) is known, and the relation is symmetric",
    Group.ONE_WAY: "the reverse pair ({head}, {tail}) is known, and the relation goes one way",
    Group.WRONG: "the reverse pair ({head}, {tail}) is wrong, and the relation is symmetric",
    Group.ONE_TAIL: "({head}, {tail}) is known, and a head has one tail",
    Group.ONE_HEAD: "({head}, {tail}) is known, and a tail has one head",
    Group.VERDICTS: "is like the {verdict} pair ({head}, {tail})",
    Group.RIVAL: "{tail} is likelier",
    Group.FURTHER_TAIL: "({head}, {tail}) is known too, and most heads have one tail",
}
_TIES = (*LINKS, Group.ANALOGY, Group.SYMMETRIC, Group.NAMESAKE, Group.ATTENTION)
_OBJECTIONS = {Group.ONE_WAY, Group.ONE_TAIL, Group.ONE_HEAD, Group.WRONG}
_OBJECTIONS |= {Group.LOW, Group.RIVAL, Group.FURTHER_TAIL, Group.NO_REVERSE, Group.LONE_TAIL}


class Reason(NamedTuple):
    """One kind of evidence for a pair."""

    kind: str
    weight: float  # its part of the score
    text: str
    facts: list[Triple]  # of the graph, about the pair
    example_facts: list[Triple]  # their counterparts, about an example


class Explanation:
    """The reasons for one pair, the weightiest first. Print it, or call :meth:`plot`.

    Attributes:
        head: The pair's head label.
        tail: Its tail label.
        score: Its score.
        probability: The chance that it is accepted, if there are verdicts of both kinds.
        reasons: A :class:`Reason` for each kind of evidence that raised the score, and for each
            constraint or verdict that lowered it.
        why: The main reasons, in one line.
    """

    def __init__(
        self,
        graph: KnowledgeGraph,
        pair: Sequence[int],
        score: float,
        findings: list[Finding],
        answer: int,
        example: Sequence[int],
    ) -> None:
        self.graph, self.pair, self.score = graph, tuple(pair), score
        self.probability: float | None = None
        self.head, self.tail = (graph.entities[entity] for entity in pair)
        self.findings, self._answer = _merged(findings), answer
        # The picture shows one example: the one that the weightiest reason draws on.
        self.example = next((f.example for f in self.findings if f.example), tuple(example))

    @cached_property
    def reasons(self) -> list[Reason]:
        return [
            Reason(f.group.value, f.weight, self._text(f), *map(self._facts, (f.edges, f.mirror)))
            for f in self.findings
        ]

    @property
    def why(self) -> str:
        against = [f for f in self.findings if f.group in _OBJECTIONS][::-1][:_REASONS_IN_A_ROW]
        support = [f for f in self.findings if f.weight > 0]
        return "; ".join([*map(self._text, against), *self._support(support, bool(against))])

    def plot(self) -> Figure:
        """Draw the example's subgraph and the answer's side by side, as a matplotlib figure."""
        from matplotlib import pyplot

        from pyg_oneshot.reasoning.plot import draw

        return draw(self, pyplot.figure())

    def __repr__(self) -> str:
        head, tail = map(self.graph.display, self.pair)
        lines = [f"{reason.weight:+6.2f}  {reason.kind}: {reason.text}" for reason in self.reasons]
        title = f"{head} → {tail}, score {self.score:.2f}"
        return "\n".join(map(printable, [title, *(lines or [self.why])]))

    def _support(self, findings: list[Finding], doubted: bool) -> list[str]:
        """The main reasons for the pair. After a doubt, only its link or the lack of one."""
        groups = {finding.group for finding in findings}
        if not groups:
            return [] if doubted else ["no evidence"]
        if groups == {Group.POPULARITY}:
            return [f"only popularity: {self._text(findings[0]).removeprefix('popular: ')}"]
        # What ties the pair together tells a reader most, so one such reason is always given.
        shown = (
            f for f in findings if f.edges or f.likeness or f.known or f.group == Group.ANALOGY
        )
        tie = sorted((f for f in shown if f.group in _TIES), key=lambda f: not f.known)[:1]
        tie = [f for f in tie if not (doubted and f.group == Group.ANALOGY)]
        others = [] if doubted else [f for f in findings if not (tie and f.group in _TIES)]
        texts = [self._text(finding) for finding in [*tie, *others][:_REASONS_IN_A_ROW]]
        if not tie:
            return [*texts, f"no telling link to {self._name(self.pair[1 - self._answer])}"]
        return [f"but {texts[0]}"] if doubted else texts

    def _text(self, finding: Finding) -> str:
        name, group, edges = self._name, finding.group, finding.edges
        answer = self.pair[self._answer]
        example = finding.example or self.example
        model, both = name(example[self._answer]), f"({name(example[0])}, {name(example[1])})"
        if group == Group.POPULARITY:
            count = int(self.graph.adjacency.degree[answer])
            return f"popular: {name(answer)} has {count:,} fact{'s' * (count != 1)}"
        if finding.known:
            head, tail = map(name, finding.known)
            verdict = "accepted" if finding.weight > 0 else "rejected"
            return _ABOUT_KNOWN[group].format(head=head, tail=tail, verdict=verdict)
        if group == Group.VERDICTS:
            return f"is unlike the {'rejected' if finding.weight > 0 else 'accepted'} pairs"
        if finding.likeness:
            return self._likeness(finding.likeness, edges)
        if not (edges or finding.example):
            is_loop = self.head == self.tail and group in LINKS
            return "the head and the tail are one" if is_loop else _DIFFUSE[group]
        if group in LINKS:
            more = f" (and {finding.more:,} more)" if finding.more else ""
            mirror = f", as {self._path(finding.mirror)}" if finding.mirror else ""
            return self._path(edges) + more + mirror
        if group == Group.FACTS:
            return f"shares with {model}: {', '.join(map(self._step, edges))}"
        if group == Group.ROLES:
            kinds = dict.fromkeys(
                short_address(self.graph.display_relation(e.fact()[1])) for e in edges
            )
            return f"same relations as {model}: [{'], ['.join(kinds)}]"
        if group == Group.ATTENTION:
            return f"the model attends most to {' and '.join(self._path([e]) for e in edges)}"
        if group == Group.NEAR:
            return (
                f"near the example: {self._path(edges)}" if edges else f"is in the example {both}"
            )
        if example == self.pair[::-1]:
            return f"the reverse pair {both} is known"
        return f"{both} is known" + (f", and {self._path(edges)}" if edges else "")

    def _likeness(self, likeness: Likeness, edges: Sequence[Edge]) -> str:
        by, other, shared = likeness.by, self._name(likeness.other), likeness.shared
        if by == "type":
            return f"is {'an' if shared[0].lower() in 'aeio' else 'a'} {shared}, as {other} is"
        if by != "word":
            return f"{'is spelled like' if by == 'spelling' else 'is close in meaning to'} {other}"
        if edges:
            return f"{self._path(edges)}, which shares the word {shared} with {other}"
        return f"shares the word {shared}" + (
            "" if likeness.other in self.pair else f" with {other}"
        )

    def _name(self, entity: int) -> str:
        return short_address(self.graph.display(entity))

    def _path(self, edges: Sequence[Edge]) -> str:
        return " ".join([self._name(edges[0].source), *map(self._step, edges)])

    def _step(self, edge: Edge) -> str:
        return self.graph.display_step(edge.edge_type, edge.target)

    def _facts(self, edges: Sequence[Edge]) -> list[Triple]:
        entities, relations = self.graph.entities, self.graph.relations
        facts = (edge.fact() for edge in edges)
        return [(entities[head], relations[r], entities[tail]) for head, r, tail in facts]


def _merged(findings: list[Finding]) -> list[Finding]:
    """Findings that point at the same edges are one reason, with the weight of them all."""
    merged: dict[object, Finding] = {}
    for finding in sorted(findings, key=lambda finding: _ORDER[finding.group]):
        key = (finding.edges, "link" if finding.group in LINKS else finding.group)
        first = merged.get(key)
        merged[key] = replace(first, weight=first.weight + finding.weight) if first else finding
    return sorted(merged.values(), key=lambda finding: -finding.weight)
