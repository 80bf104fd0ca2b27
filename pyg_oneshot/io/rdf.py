"""RDF in any of its syntaxes. No address is ever fetched."""

import re
from contextlib import suppress
from urllib.parse import unquote

from pyg_oneshot.errors import InputError, shown
from pyg_oneshot.io import owl
from pyg_oneshot.io.facts import Facts
from pyg_oneshot.io.labels import clean_label, trimmed
from pyg_oneshot.io.parser_limits import MAX_IRI_CHARACTERS, MAX_IRI_RATIO, check_turtle
from pyg_oneshot.io.text import File

LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
TYPE = owl.RDF + "type"
#: Begins the address that a label is written as, if it is none itself.
MINTED = "urn:x-pyg-oneshot:"

# TriG includes Turtle, which includes N-Triples.
_TRIG = (".nt", ".ntriples", ".ttl", ".turtle", ".n3", ".trig")
_SYNTAX = dict.fromkeys(_TRIG, "TRIG") | {".nq": "N_QUADS", ".rdf": "RDF_XML", ".jsonld": "JSON_LD"}
# The parser refuses a prefix such as <#>. It gets this scheme, which is taken off again.
_BASE = "relative:/"
_RELATIVE_PREFIX = re.compile(r"^(\s*@?prefix\s+[\w.-]*:\s*<)(?=[^:>]*>)", re.I | re.MULTILINE)
_HAS_BASE = re.compile(r"^\s*@?base\s", re.IGNORECASE | re.MULTILINE)
_OPENING = re.compile(r"(\s*+#.*+)*+\s*+(<|_:|@?prefix\s|@?base\s)", re.IGNORECASE)

Names = dict[str, list[tuple[int, str]]]  # all that a label has, each with its language's rank


def syntax_of(file: File) -> str | None:
    """The extension of the syntax that a text is in, if it is Turtle or one of its kind."""
    import pyoxigraph

    if not file.text or file.text.isspace():
        return None
    if file.suffix == ".nq":
        return file.suffix
    opening = file.text[: 2**20]
    suffixes = (".trig", ".nq") if _OPENING.match(file.text) else ()
    if suffixes:
        check_turtle(opening, file.source)
    for suffix in suffixes:
        with suppress(SyntaxError, StopIteration):
            syntax = getattr(pyoxigraph.RdfFormat, _SYNTAX[suffix])
            statements = pyoxigraph.parse(opening, syntax, base_iri=_BASE, lenient=True)
            # The parser gives a statement before it has seen how that ends.
            next(statements), next(statements, None)
            return suffix
    return file.suffix if file.suffix in _TRIG else None


def parse(text: str, source: str, suffix: str) -> Facts:
    """Statements between resources as triples, ``rdfs:label`` as names, ``rdf:type`` as types.

    The caller checks RDF/XML with ``check_xml``, and JSON-LD with ``check_json_ld``.
    """
    import pyoxigraph

    if _SYNTAX[suffix] in ("TRIG", "N_QUADS"):
        check_turtle(text, source)
    facts, blank_nodes = Facts(), _BlankNodes(text)
    names: Names = {}
    character_count = 0
    max_characters = MAX_IRI_CHARACTERS + MAX_IRI_RATIO * len(text)
    syntax = getattr(pyoxigraph.RdfFormat, _SYNTAX[suffix])
    base, opening = _BASE if suffix == ".jsonld" else None, text[: 2**16]
    if _RELATIVE_PREFIX.search(opening) and not _HAS_BASE.search(opening):
        text = _RELATIVE_PREFIX.sub(rf"\1{_BASE}", opening) + text[2**16 :]
    if suffix == ".rdf" and "RDF>" not in text[-(2**12) :]:  # The parser would not notice.
        raise InputError(f"{source} ends before its last tag, so it may have been cut off")

    def label(term: object) -> str:
        if isinstance(term, pyoxigraph.NamedNode):
            if (address := term.value).startswith(MINTED):
                return unquote(address.removeprefix(MINTED)) or address
            return address.removeprefix(_BASE) or "<>"  # the document itself
        if isinstance(term, pyoxigraph.BlankNode):
            return blank_nodes[term.value]
        raise InputError(f"a statement about a statement is not supported: {shown(str(term))}")

    try:
        # Lenient, because real dumps have ill-formed addresses.
        for quad in pyoxigraph.parse(undeclared(text), syntax, base_iri=base, lenient=True):
            head, relation, value = label(quad.subject), label(quad.predicate), quad.object
            if not isinstance(value, pyoxigraph.Literal):
                tail = label(value)
                facts.triples.append((head, relation, tail))
                # Prefixes let a small file expand without bound.
                character_count += len(head) + len(relation) + len(tail)
                if character_count > max_characters:
                    raise InputError(
                        f"its IRIs expand to more than the limit of {max_characters:,} characters"
                    )
            elif relation == LABEL and trimmed(value.value):
                add_name(names, head, value.value, value.language)
            else:
                facts.skipped_literals += 1
    except SyntaxError as error:
        cause = shown(re.sub(r"^Parser error [^:]*: ", "", error.msg), 200)
        where, name = f", line {error.lineno}" * bool(error.lineno), syntax.name
        raise InputError(
            f"{source}{where}: not valid {name.replace('TriG', 'Turtle')}: {cause}"
        ) from error
    except (InputError, MemoryError) as error:  # the second is the parser's limit on one term
        raise InputError(f"{source}: {error}") from error

    return finished(facts, names, source)


def add_name(names: Names, label: str, name: str, language: str | None) -> None:
    """English goes first, then no language, then the rest."""
    rank = 1 if not language else 0 if language.lower().partition("-")[0] == "en" else 2
    names.setdefault(clean_label(label), []).append((rank, clean_label(name, "name")))


def finished(facts: Facts, names: Names, source: str) -> Facts:
    """The facts with their best names, their types, and OWL's expressions as edges."""
    labels = facts.triples.labels
    if any(label[:2] == "_:" for label in labels) and any(owl.OWL in label for label in labels):
        facts.triples = owl.with_edges(facts.triples, source)
    facts.names |= {entity: min(options)[1] for entity, options in names.items()}
    typed = {triple for triple in facts.triples if triple[1] == TYPE} if TYPE in labels else ()
    for head, _, tail in sorted(typed):
        facts.types.setdefault(head, []).append(tail)
    return facts


def undeclared(text: str) -> str:
    """XML without its declaration, which may name an encoding that it no longer has."""
    return text[text.find("?>") + 2 :] if text.startswith("<?xml") else text


class _BlankNodes(dict[str, str]):
    """Labels that are the same on each read. The parser names ``[ ]`` nodes at random."""

    def __init__(self, text: str) -> None:
        self._written = {name.rstrip(".") for name in re.findall(r"_:([\w.·-]+)", text)}
        self._unnamed = 0

    def __missing__(self, name: str) -> str:
        if name in self._written:
            self[name] = f"_:{name}"
        else:
            self._unnamed += 1
            self[name] = f"_:[{self._unnamed}]"  # no file can spell this
        return self[name]
