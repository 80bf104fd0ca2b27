"""OWL's class expressions, which RDF spells with blank nodes, as the edges that they mean."""

import logging
from collections import defaultdict
from collections.abc import Iterator

from pyg_oneshot.errors import InputError
from pyg_oneshot.io.facts import Triple
from pyg_oneshot.io.labels import LabelRows

OWL = "http://www.w3.org/2002/07/owl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
SUBCLASS = "http://www.w3.org/2000/01/rdf-schema#subClassOf"

# Statements may share an expression, which is traversed for each. This limits the total count
# of visited nodes: a constant, plus a multiple of the statement count.
MAX_VISITS = 1_000_000
MAX_VISITS_PER_STATEMENT = 10

# A blank node that has only these of OWL's words is an ordinary entity.
_ORDINARY = {OWL + name for name in ("sameAs", "differentFrom", "NamedIndividual", "Thing")}
_IMPLYING = {SUBCLASS: SUBCLASS, OWL + "equivalentClass": SUBCLASS, RDF + "type": RDF + "type"}
_IMPLYING[OWL + "intersectionOf"] = SUBCLASS

log = logging.getLogger(__name__)


def with_edges(triples: LabelRows, source: str) -> LabelRows:
    """``Petal subClassOf (partOf some Flower)`` as ``Petal partOf Flower``.

    Unions, complements, ``only`` and annotations of axioms imply no edge, and are left out.
    """
    about: dict[str, dict[str, str]] = defaultdict(dict)
    expressions = set()
    for head, relation, tail in triples:
        if head.startswith("_:"):
            about[head][relation] = tail
        word = tail if relation == RDF + "type" else relation
        if word.startswith(OWL) and word not in _ORDINARY:
            expressions |= {end for end in (head, tail) if end.startswith("_:")}
    found = list(expressions)
    for node in found:  # The list grows, down to the last cell of each one's lists.
        inner = {tail for tail in about[node].values() if tail in about} - expressions
        expressions |= inner
        found += inner

    max_visits = MAX_VISITS + MAX_VISITS_PER_STATEMENT * len(triples)
    visit_count = 0

    def implied(head: str, relation: str, expression: str) -> Iterator[Triple]:
        nonlocal visit_count
        parts = [expression]
        seen = {expression}
        for part in parts:
            visit_count += 1
            if visit_count > max_visits:
                raise InputError(
                    f"{source}: shared OWL expressions expand to more than the limit of "
                    f"{max_visits:,} nodes for a file of this size"
                )
            if not part.startswith("_:"):
                yield from [(head, relation, part)] * (part != RDF + "nil")
                continue
            said = about.get(part, {})
            value = said.get(OWL + "someValuesFrom") or said.get(OWL + "hasValue") or "_:"
            kind = said.get(OWL + "onProperty", "_:")
            if not (kind.startswith("_:") or value.startswith("_:")):
                yield head, kind, value
            inner = map(said.get, (OWL + "intersectionOf", RDF + "first", RDF + "rest"))
            unseen = [node for node in inner if node and node not in seen]
            seen.update(unseen)
            parts += unseen

    kept, unread = LabelRows(3), 0
    for head, relation, tail in (triple for triple in triples if triple[0] not in expressions):
        edges = [(head, relation, tail)]
        if tail in expressions:
            edges = [*implied(head, _IMPLYING[relation], tail)] if relation in _IMPLYING else []
        unread += not edges
        for edge in edges:
            kept.append(edge)
    if unread:
        log.warning("%s: left out the OWL expressions that imply no edge (%d)", source, unread)
    return kept
