"""The names that people and other programs give to columns."""

import re
from collections.abc import Sequence

Ranks = list[set[str]]  # sets of names, the surest first

_PLAIN, _IDS = ("", "entity", "node"), ("id", "uri", "iri", "curie")
_NAMES, _INDICES = ("name", "label"), ("index", "idx")
# "source" ranks below "subject" because beside it, it says where a fact came from.
_HEADS = ("head subject subj", "node1 entity1", "source src start from")
_TAILS = ("tail object obj", "node2 entity2", "target dst dest destination end to")
END_WORDS = set(" ".join((*_HEADS, *_TAILS)).split())

# The names that pandas, R, Spark, DuckDB, Polars and spreadsheets give to unnamed columns.
_DEFAULT_NAME = re.compile(
    r"(|[vxcf]|var|col|column|field|att|attr|attribute|unnamed|spalte|colonne|columna)[\W_]*\d+"
    r"|_c\d+|column\d+\.\d+",
    re.IGNORECASE,
)
# The last word in the name of a column that describes an edge.
_ATTRIBUTE_WORDS = {"weight", "score", "confidence", "probability", "count", "rank", "key", "index"}
_ATTRIBUTE_WORDS |= {"date", "time", "timestamp", "year", "since", "until", "created", "updated"}
_ATTRIBUTE_WORDS |= {"note", "notes", "comment", "comments", "description", "text", "sentence"}
_ATTRIBUTE_WORDS |= {"evidence", "provenance", "reference", "references", "pmid", "doi", "url"}
_ATTRIBUTE_WORDS |= {"dataset", "database", "db", "split", "graph", "color", "style", "uuid"}
_ATTRIBUTE_WORDS |= {"type", "label", "kind", "category", "direction", "directed", "properties"}

# What `review` writes into a verdict file: a column's name, and the relation if it has no name.
REVISION_COLUMN = r"revision [0-9a-f]{12}"
UNNAMED_RELATION = re.compile(r"\(unnamed(: .*)?\)", re.DOTALL)


def _ranks(*stems: str, endings: Sequence[Sequence[str]] = (_PLAIN, _IDS, _NAMES)) -> Ranks:
    return [
        {stem + ending for stem in group.split() for ending in alike}
        for group in stems
        for alike in (*endings, _INDICES)
    ]


COLUMN_NAMES: dict[str, Ranks] = {
    "head": _ranks(*_HEADS),
    "relation": [
        {"relation", "predicate", "relationship"},
        {"relationtype", "relationshiptype", "reltype", "edgetype", "interactiontype", "type(r)"},
        *_ranks("relation predicate relationship", "rel pred prop property metaedge"),
        {"interaction", "edge", "edgelabel"},
        {"type", "label"},
        {"kind"},
    ],
    "tail": _ranks(*_TAILS),
    "id": [
        {"id", "entityid", "nodeid", "qid", "identifier", "uri", "iri", "curie"},
        {"entity", "node", "key", "mid"},
    ],
    "index": [{stem + ending for stem in _PLAIN for ending in _INDICES}],
    "name": [{"name", "entityname", "nodename", "displayname"}, {"label", "preflabel"}, {"title"}],
    "type": [
        {"type", "types", "enttype", "entitytype", "entitytypes", "nodetype", "nodelabel"},
        {"kind", "category", "categories", "class", "labels"},
    ],
}
# The fields of Neo4j, APOC and Gremlin, which a property of the same name does not beat.
RESERVED = {
    "head": r"[^:/]*:start_id\b.*|~from",
    "relation": r":type|(?-i:\w+:TYPE)|_type|~label",
    "tail": r"[^:/]*:end_id\b.*|~to",
    "id": r"\w*:id([({].*)?|[_~]id",
    "type": r":label|(?-i:\w+:LABEL)|_labels|~label",
}

# Single letters are likely labels, so they make a header only in these rows.
_INITIALS = ("hrt", "spo", "ht", "so")
_INITIAL = dict(zip("hrtspo", ("head", "relation", "tail") * 2, strict=True))
# Ids go before names, which need not be unique.
_BOTH_ENDS = [_ranks(*stems, endings=(_IDS, _PLAIN, _NAMES)) for stems in (_HEADS, _TAILS)]


def candidates(cells: Sequence[str], role: str) -> list[int]:
    """The positions of the cells that best name ``role``: none, one, or several that tie."""
    if reserved := matching(cells, RESERVED.get(role)):
        return reserved
    words = _words(cells)
    return next(filter(None, (_among(words, names) for names in COLUMN_NAMES[role])), [])


def ends(cells: Sequence[str]) -> tuple[int, int] | None:
    """The head and the tail column, if one of each is named in the same way."""
    words = _words(cells)
    ranked = ([_among(words, names) for names in pair] for pair in zip(*_BOTH_ENDS, strict=True))
    reserved = [matching(cells, RESERVED[role]) for role in ("head", "tail")]
    heads, tails = next(filter(all, [reserved, *ranked]), ([], []))
    return (heads[0], tails[0]) if len(heads) == len(tails) == 1 else None


def beside(cells: Sequence[str], position: int, role: str) -> int | None:
    """The column with the ``"name"`` or ``"type"`` of the entities in another column."""
    words = [_word(cell) for cell in cells]
    stem = re.sub(f"({'|'.join((*_IDS, *_INDICES))})$", "", words[position])
    # Beside a source or a start, a label may well be Neo4j's word for a type.
    labelled = stem in f"{_HEADS[0]} {_TAILS[0]} s o item value".split()
    endings = ["name", *["label"] * labelled, ""]
    if role == "type":
        stem, endings = (
            re.sub("(name|entity|node)$", "", stem),
            ["type", "kind", "nodetype", "category", "table"],
        )
        endings += ["label"] * (not labelled)
    found = (i for ending in endings for i in _among(words, {stem + ending}))
    return next((i for i in found if i != position and stem), None)


def matching(cells: Sequence[str], pattern: str | None) -> list[int]:
    """The positions of the cells that a regular expression matches whole, in any case."""
    short = ((i, cell.strip()) for i, cell in enumerate(cells) if len(cell) < 200)
    return [i for i, cell in short if pattern and re.fullmatch(pattern, cell, re.IGNORECASE)]


def named_roles(cells: Sequence[str], roles: Sequence[str]) -> list[str]:
    """Those of ``roles`` that one of the cells names."""
    return [role for role in roles if candidates(cells, role)]


def split_name(name: str) -> list[str]:
    """Return the words and numbers of a column's name: `["person", "id"]` for `personID`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200])
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def is_default_name(name: str) -> bool:
    """Return whether `name` is blank or only numbers its column, as `0`, `V1` and `_c0` do."""
    return not name or bool(_DEFAULT_NAME.fullmatch(name.strip()))


def is_attribute_name(name: str) -> bool:
    """Return whether `name` is that of an edge's own id or attribute, such as `weight`."""
    words = split_name(name)
    is_edge_id = re.fullmatch(
        r"((edge|row|rel|relation|relationship|fact|triple|statement) )?id", " ".join(words)
    )
    return bool(is_edge_id) or not _ATTRIBUTE_WORDS.isdisjoint(words[-1:])


def is_relation_name(cell: str) -> bool:
    """Return whether `cell` names the relation column and is unlikely to be a relation itself."""
    is_compound = re.fullmatch(r"(relation(ship)?|predicate|rel)(id|name|label)", _word(cell))
    is_type = _word(cell) in COLUMN_NAMES["relation"][1]
    return is_sure(cell, "relation") or is_type or bool(is_compound)


def is_sure(cell: str, role: str) -> bool:
    """Whether this is the usual name of ``role``, and so unlikely to be a label."""
    return _word(cell) in COLUMN_NAMES[role][0] or bool(matching([cell], RESERVED.get(role)))


def id_space(cell: str) -> str | None:
    """Neo4j's id space: ``Book`` for ``:END_ID(Book)``, and empty for ``:END_ID``."""
    field = re.match(r"[^:/]*:(?:start_|end_)?id\b(?:\((.*?)\))?", cell, re.IGNORECASE)
    return field and (field[1] or "").strip()


def _among(words: list[str], names: set[str]) -> list[int]:
    return [i for i, word in enumerate(words) if word in names]


def _words(cells: Sequence[str]) -> list[str]:
    words = [_word(cell) for cell in cells]
    if any(set(words[: len(initials)]) == set(initials) for initials in _INITIALS):
        return [_INITIAL.get(word, word) for word in words]
    return words


def _word(cell: str) -> str:
    cell = cell.strip().casefold()
    if len(cell) > 60:
        return ""
    if re.fullmatch(r"`?(type|label)\(\s*\w+\s*\)`?", cell):  # Cypher, with any variable
        return "type(r)"
    return re.sub(r":string(\[])?$|[\s_.#?~*`-]", "", cell)
