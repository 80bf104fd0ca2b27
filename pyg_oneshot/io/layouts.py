"""The tables of other programs, known by their headers. To add one, add a line."""

from collections.abc import Sequence
from typing import NamedTuple

from pyg_oneshot.io.headers import RESERVED, matching

DIRECTION = "<direction>"  # stands for a column Type that says Directed or Undirected


class Layout(NamedTuple):
    """Each column is a regular expression, or several with spaces between, the best first."""

    name: str
    head: str
    relation: str
    tail: str
    signature: str = ".*"  # one more column that it must have
    nodes: tuple[str, str] | None = None  # the id and the types, in rows that are nodes
    naming: str | None = None  # the relation whose tails are names
    end: str | None = None  # what opens the row below the last fact

    def columns(self, cells: Sequence[str]) -> list[int] | None:
        """Where the head, relation and tail are, if the cells are this layout's header."""
        positions = []
        for names in (self.head, self.relation, self.tail):
            found = next(filter(None, (matching(cells, name) for name in names.split())), [])
            if len(found) != 1:
                return None
            positions += found
        return positions if matching(cells, self.signature) else None


LAYOUTS = (
    Layout("APOC", "_start", "_type", "_end", nodes=("_id", "_labels")),
    Layout("APOC", r"start\.id", "label", r"end\.id", nodes=("id", "labels")),
    Layout("Gremlin", "~from", "~label", "~to"),
    Layout("Neo4j", RESERVED["head"], RESERVED["relation"], RESERVED["tail"]),
    Layout(
        "KGX",
        "subject",
        "predicate edge_label",
        "object",
        "relation|negated|provided_by|.*knowledge_.*",
    ),
    Layout("SSSOM", "subject_id", "predicate_id", "object_id", "mapping_.*|predicate_modifier"),
    Layout("KGTK", "node1", "label", "node2", naming="label"),
    Layout("Gephi", "source", "relation.*|predicate|interaction kind label", "target", DIRECTION),
    Layout("PrimeKG", "x_index", "relation", "y_index"),
    Layout(
        "Pathway Commons", "participant_a", "interaction_type", "participant_b", end="PARTICIPANT"
    ),
    Layout(
        "SPARQL result",
        r"\??(item|s) \??(item|s|subject)label",
        r"\??(p|prop|property|predicate) \??(p|prop|property|predicate)label",
        r"\??(o|value) \??(o|value|object)label",
        r"\??(item|.*label)",
    ),
)
_ANY_HEAD = "|".join(layout.head.replace(" ", "|") for layout in LAYOUTS)


def layout_of(cells: Sequence[str]) -> Layout | None:
    """The first layout whose header the cells are."""
    known = LAYOUTS if matching(cells, _ANY_HEAD) else ()
    return next((layout for layout in known if layout.columns(cells)), None)
