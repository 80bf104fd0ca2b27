"""Graph files: which reader each one takes, and several as one graph."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from pyg_oneshot.errors import InputError
from pyg_oneshot.io import networks, rdf, sparql
from pyg_oneshot.io.cached_facts import cached_facts
from pyg_oneshot.io.delimited import Row, split_rows
from pyg_oneshot.io.edges import ROLES
from pyg_oneshot.io.entities import describe, read_entities, with_entities
from pyg_oneshot.io.facts import IN, Facts, Triple
from pyg_oneshot.io.header_row import Columns
from pyg_oneshot.io.headers import named_roles
from pyg_oneshot.io.labels import clean_label
from pyg_oneshot.io.layouts import layout_of
from pyg_oneshot.io.parser_limits import check_json_ld, check_xml
from pyg_oneshot.io.paths import expand_path
from pyg_oneshot.io.table_formats import is_json, json_rows, json_table, read_table
from pyg_oneshot.io.tables import Table, filled, used_width
from pyg_oneshot.io.text import File, report_memory_error, source_name
from pyg_oneshot.io.triple_table import SET_DELIMITER, table_facts

Paths = str | Path | Sequence[str | Path]

_PART = re.compile(r"(train|valid|val|validation|dev|test)(2id)?(\.|$)", re.IGNORECASE)
_XML = re.compile(r"\s*<(\?xml|!doctype|!--|html|rdf:|graphml|sparql)", re.IGNORECASE)
_XML_ROOT = re.compile(r"<(?:\w+:)?(RDF|graphml|sparql)[\s>]")


def read_facts(
    paths: Paths,
    entities: Paths | None = None,
    *,
    columns: Columns | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    cache: bool = False,
) -> Facts:
    """The facts of some files, as ``KnowledgeGraph.read`` takes them.

    With ``cache``, a large file's facts are kept in the cache folder, and sought there.
    """
    reader, parts = _Reader(columns, delimiter, header), []
    for path in (files := [file for given in _listed(paths) for file in _files(given)]):
        file = File(path, encoding)
        options = ascii((str(path), reader, encoding))
        with report_memory_error(file.source):
            parts.append(cached_facts(reader, file, options) if cache else reader(file))
        parts[-1].files[0]["pipe"] = file.is_pipe
    facts = parts[0] if len(parts) == 1 else _joined(parts)

    if not facts.triples:
        raise InputError(f"{facts.files[0]['file']} has no statement that links two resources")

    listed = [File(path, encoding) for path in _listed(() if entities is None else entities)]
    if facts.files[0]["layout"] == "OpenKE":
        _name_as_openke(facts, expand_path(files[0]).parent, encoding)
    facts = with_entities(facts, [read_table(file, 2) for file in listed])
    for noted, file in zip(facts.files[::-1], listed[::-1], strict=False):
        noted["pipe"] = file.is_pipe
    return facts


def read_triples(path: str | Path, **options: Any) -> list[Triple]:
    """(head, relation, tail) in the file's order. The options are those of ``read_facts``."""
    return list(read_facts(path, **options).triples)


@dataclass(frozen=True)
class _Reader:
    columns: Columns | None
    delimiter: str | None
    header: bool | None

    def __call__(self, file: File) -> Facts:
        if not (file.binary or self.delimiter):
            if _XML.match(file.text):
                return self._xml(file)
            if is_json(file):
                return self._json(file)
            if not self.columns and (syntax := rdf.syntax_of(file)):
                return _rdf(file, syntax)
        if file.suffix == ".sif" and not self.columns and (facts := self._sif(file)):
            return facts
        return self._table(read_table(file, 3, self.delimiter, SET_DELIMITER))

    def _table(self, table: Table) -> Facts:
        return table_facts(table, self.columns, self.header)

    def _xml(self, file: File) -> Facts:
        root = found[1] if (found := _XML_ROOT.search(file.text, 0, 2**20)) else None
        if root:
            check_xml(file.text, file.source)
        if root == "RDF":
            return _rdf(file, ".rdf")
        if root == "sparql":
            return self._table(sparql.results(file, "XML"))
        if root != "graphml":
            raise InputError(
                f"{file.source} is a web page, or XML other than RDF/XML, GraphML and SPARQL "
                "results: save the graph as one of those, or as Turtle"
            )
        return self._linked(file, *networks.graphml(file), "GraphML")

    def _json(self, file: File) -> Facts:
        rows = json_rows(file)
        first = rows[0] if rows and isinstance(rows[0], dict) else {}
        if first.keys() & {"@context", "@graph", "@id"}:
            check_json_ld(rows, file.source)
            return _rdf(file, ".jsonld")
        if first.keys() >= {"head", "results"}:
            return self._table(sparql.results(file, "JSON"))
        if len(rows) == 1 and (linked := networks.node_link(first)):
            return self._linked(file, *linked, "JSON nodes and edges")
        return self._table(json_table(file.source, rows))

    def _linked(self, file: File, nodes: list[Any], edges: list[Any], format: str) -> Facts:
        facts = self._table(json_table(file.source, edges, format))
        listed = read_entities(json_table(file.source, nodes), facts, True) if nodes else {}
        describe(facts, listed)
        facts.files = [facts.files[0] | {"layout": format}]
        return facts

    def _sif(self, file: File) -> Facts | None:
        """Cytoscape's: a line has a head, a relation and any number of tails, or a head alone."""
        delimiter = self.delimiter or _tab_or_space(file)
        rest = (
            row for row in split_rows(file.text, file.source, delimiter, 3, "") if filled(row[1])
        )
        first = next(rest, None)
        if (
            not first
            or self.header
            or layout_of(first[1])
            or len(named_roles(first[1], ROLES)) == 3
        ):
            return None
        rows = [first, *rest]

        def triples() -> Iterator[Row]:
            for number, cells in (row for row in rows if used_width(row[1]) > 1):
                tails = [cell for cell in cells[2:] if cell.strip()] or [""]
                yield from ((number, [*cells[:2], tail]) for tail in tails)

        facts = table_facts(Table(file.source, triples()), [1, 2, 3], header=False)
        facts.entities += [clean_label(cells[0]) for _, cells in rows if used_width(cells) == 1]
        facts.files[0] |= {"layout": "SIF", "columns": []}
        return facts


def _rdf(file: File, syntax: str) -> Facts:
    return rdf.parse(file.text, file.source, syntax).note(file.source, "RDF")


def _tab_or_space(file: File) -> str:
    return "tab" if "\t" in file.text else "space"


def _listed(paths: Paths) -> list[str | Path]:
    return [paths] if isinstance(paths, str | PathLike) else list(paths)


def _files(path: str | Path) -> list[str | Path]:
    """A file, or the train, valid and test files of a folder."""
    if not (folder := expand_path(path)).is_dir():
        return [path]
    parts = [
        (part[1], file) for file in sorted(folder.iterdir()) if (part := _PART.match(file.name))
    ]
    if not parts or len(dict(parts)) < len(parts):
        raise InputError(
            f"{source_name(path)} is a folder, and not of one train, valid and test file: "
            "name its files"
        )
    return [file for _, file in parts]


def _joined(parts: list[Facts]) -> Facts:
    if not parts:
        raise InputError("a graph needs at least one file")
    facts, has_spaces = Facts(), any(part.has_spaces for part in parts)
    for number, part in enumerate(parts, 1):
        # In RDF, a blank node's label holds only within its file.
        if part.files[0]["layout"] == "RDF":
            part.rename(partial(re.sub, "^_:", f"_:{number}."))
        # Beside Neo4j's named id spaces, the ids that have none are one more.
        if part.files[0]["layout"] == "Neo4j" and has_spaces and not part.has_spaces:
            part.rename(lambda label: label + IN)
        facts.add(part)
    return facts


def _name_as_openke(facts: Facts, folder: Path, encoding: str | None) -> None:
    for kind, names in (("entity", facts.names), ("relation", facts.relation_names)):
        if (path := folder / f"{kind}2id.txt").is_file():
            file = File(path, encoding)
            listed = read_entities(read_table(file, 2, _tab_or_space(file)), facts)
            names |= {label: name for label, (name, _) in listed.items() if name}
