"""The results of SPARQL queries: tables whose cells are RDF terms."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io import rdf
from pyg_oneshot.io.delimited import Row
from pyg_oneshot.io.facts import Facts
from pyg_oneshot.io.headers import matching
from pyg_oneshot.io.tables import Table, filled
from pyg_oneshot.io.text import File

FORMAT = "SPARQL result"

_ADDRESS = re.compile(r"\s*<?([a-z]+://|urn:)")
# CSV does not mark its terms. These are addresses, prefixed names, and blank nodes.
_RESOURCE = re.compile(r"\s*(<.*>|[a-zA-Z_][\w+.-]*:(//.*|\S+)|b\d+)\s*")
_SPELLED = re.compile(r'<(.*)>|(".*")(?:@([\w-]+)|\^\^\S+)?', re.DOTALL)


def results(file: File, syntax: str) -> Table:
    """A result in ``"JSON"`` or ``"XML"``, with its terms spelled as in TSV."""
    import pyoxigraph

    def format_term(term: object) -> str | None:
        if isinstance(term, pyoxigraph.Triple):
            return f"<<( {term} )>>"
        return None if term is None else str(term)

    try:
        found = pyoxigraph.parse_query_results(
            rdf.undeclared(file.text), getattr(pyoxigraph.QueryResultsFormat, syntax)
        )
        if not isinstance(found, pyoxigraph.QuerySolutions):
            raise InputError(f"{file.source} answers a query with yes or no, and has no rows")
        names = [variable.value for variable in found.variables]
        rows = [[format_term(row[name]) for name in names] for row in found]
    except SyntaxError as error:
        raise InputError(f"{file.source} is no valid {FORMAT}: {shown(error.msg)}") from error
    return Table.from_values(file.source, names, rows, FORMAT)


class Terms:
    """What a table's first rows say of its terms. It is true if the table is a query's result."""

    def __init__(self, table: Table, positions: Sequence[int]) -> None:
        self.positions, header = positions, table.header or []
        rows = [cells for _, cells in table.top if len(cells) > max(positions)]
        heads, relations, tails = ([str(cells[i]).strip() for cells in rows] for i in positions)
        self._table = table
        self.names: rdf.Names = {}
        self.is_spelled = table.format == FORMAT or bool(matching(header, r"\?\w+"))
        self.has_literals = False
        has_tags = any(re.fullmatch(r'".*"(@[\w-]+|\^\^\S+)', tail) for tail in tails)
        first = header[positions[0]] if header else ""
        # The package's own tables hold labels as they are, and an edge list may name its tails.
        are_terms = first != "head" and all(map(_RESOURCE.fullmatch, heads))
        if are_terms and (has_tags or any(map(_ADDRESS.match, heads))):
            self.is_spelled |= has_tags or bool(header and heads[0][0] == "<")
            is_open = header and not matching([first], "(head|source|from).*")
            has_links = all(map(_ADDRESS.match, relations)) or any(map(_ADDRESS.match, tails))
            self.has_literals = self.is_spelled or bool(is_open and has_links)

    def __bool__(self) -> bool:
        return self.is_spelled or self.has_literals

    def links(self, rows: Iterator[Row], facts: Facts) -> Iterator[Row]:
        """The rows whose tail is no literal, with their terms as plain labels."""
        head, relation, tail = self.positions
        is_resource = lru_cache(2**16)(_RESOURCE.fullmatch)
        for number, written in rows:
            cells = [_plain(str(cell or "")) for cell in written] if self.is_spelled else written
            value = str(written[tail] or "")
            if self.is_spelled and (value[:2] == "<<" or str(written[head])[:2] == "<<"):
                raise self._table.error("a statement about a statement is not supported", number)
            if not self.has_literals or is_resource(value) or not filled(cells):
                yield number, cells
            elif cells[relation] in (rdf.LABEL, "rdfs:label") and value.strip():
                language = (found := _SPELLED.fullmatch(value)) and found[3]
                rdf.add_name(self.names, cells[head], cells[tail], language)
            else:
                facts.skipped_literals += 1


@lru_cache(2**16)
def _plain(term: str) -> str:
    """``a`` for ``<a>`` and for ``"a"@en``."""
    found = _SPELLED.fullmatch(term := term.strip())
    if found and found[2]:
        with suppress(ValueError):  # Turtle has a few escapes that JSON lacks.
            return json.loads(found[2], strict=False)
    return term if not found else found[1] or (found[2] or "<<>>")[1:-1]
