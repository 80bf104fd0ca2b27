"""Limits on nesting and entity expansion, checked before a document reaches its parser.

The RDF parsers are native code: a stack overflow or a failed allocation there ends the process.
"""

import re
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Any

from pyg_oneshot.errors import InputError, shown

MAX_DEPTH = 256  # of JSON values, JSON-LD term definitions and RDF triple terms
MAX_XML_DEPTH = 4096  # RDF/XML may spend two levels on each item of a list
# Entities may expand to this many characters, plus a multiple of the document's length.
MAX_ENTITY_CHARACTERS = 10_000_000
MAX_ENTITY_RATIO = 10
# The same for the IRIs of all statements, with their prefixes expanded.
MAX_IRI_CHARACTERS = 100_000_000
MAX_IRI_RATIO = 40

# Every terminator is optional, so that an unterminated token is scanned only once.
_TURTLE_TOKEN = re.compile(
    r"(?P<open><<)|(?P<close>>>)|<[^>]*+>?|#[^\r\n]*+|\\."
    r'|"""(?:[^"\\]++|\\.|"(?!""))*+(?:""")?|"(?:[^"\\]++|\\.)*+"?'
    r"|'''(?:[^'\\]++|\\.|'(?!''))*+(?:''')?|'(?:[^'\\]++|\\.)*+'?",
    re.DOTALL,
)
_XML_TOKEN = re.compile(
    r"<(?:(?P<close>/)|!--.*?(?:-->|\Z)|!\[CDATA\[.*?(?:]]>|\Z)|\?.*?(?:\?>|\Z)"
    r"""|!(?:[^<>"']++|"[^"]*+"?|'[^']*+'?)*+"""
    r"""|(?:[^>"']++|"[^"]*+"?|'[^']*+'?)*+(?P<open>(?<!/)>)?)""",
    re.DOTALL,
)
# This matches in comments and in other declarations too, as the RDF/XML parser does.
_ENTITY_DECLARATION = re.compile(
    r"""<!ENTITY(?=\s*+%?\s*+([^\s<]++)\s++("[^"]*+"|'[^']*+'))""", re.ASCII
)
_ENTITY_REFERENCE = re.compile(r"&([^&;]++);")


def check_turtle(text: str, source: str) -> None:
    """Refuse triple terms nested beyond ``MAX_DEPTH`` in Turtle, TriG or N-Quads."""
    if text.count("<<") > MAX_DEPTH:
        _check_nesting(text, source, _TURTLE_TOKEN, kind="triple terms", max_depth=MAX_DEPTH)


def check_xml(text: str, source: str) -> None:
    """Refuse elements nested beyond ``MAX_XML_DEPTH``, and entities that expand too far."""
    _check_entities(text, source)
    _check_nesting(text, source, _XML_TOKEN, kind="XML elements", max_depth=MAX_XML_DEPTH)


def is_json_too_deep(value: Any) -> bool:
    """Return whether arrays and objects nest beyond ``MAX_DEPTH`` in a parsed JSON value."""
    return any(islice(_iterate_levels(value), MAX_DEPTH, None))


def check_json_ld(document: Any, source: str) -> None:
    """Refuse a context in which more than ``MAX_DEPTH`` terms are defined through each other."""
    for level in _iterate_levels(document):
        for node in level:
            if isinstance(node, dict) and (contexts := node.get("@context")):
                for context in contexts if isinstance(contexts, list) else [contexts]:
                    if isinstance(context, dict):
                        _check_context(context, source)


def build_depth_error(source: str, line: int, *, kind: str, max_depth: int) -> InputError:
    """Return the error for ``kind`` nested more than ``max_depth`` levels deep."""
    return InputError(
        f"{source}, line {line}: {kind} are nested deeper than the limit of {max_depth:,} levels"
    )


def _check_nesting(
    text: str, source: str, tokens: re.Pattern[str], *, kind: str, max_depth: int
) -> None:
    depth = 0
    for token in tokens.finditer(text):
        if token.lastgroup == "open":
            depth += 1
            if depth > max_depth:
                line = text.count("\n", 0, token.start()) + 1
                raise build_depth_error(source, line, kind=kind, max_depth=max_depth)
        elif token.lastgroup == "close" and depth:
            depth -= 1


def _check_entities(text: str, source: str) -> None:
    if "<!ENTITY" not in text:
        return
    limit = MAX_ENTITY_CHARACTERS + MAX_ENTITY_RATIO * len(text)
    lengths: dict[str, int] = {}
    total = 0
    for declaration in _ENTITY_DECLARATION.finditer(text):
        name, value = declaration.groups()
        # An entity that is declared later counts as empty. The RDF/XML parser refuses such a
        # reference, and expat, which reads GraphML, has its own limit on amplification.
        references = _ENTITY_REFERENCE.findall(value)
        length = len(value) + sum(lengths.get(reference, 0) for reference in references)
        lengths[name] = max(length, lengths.get(name, 0))
        total += length
        if total > limit:
            break
    if total + text.count("&") * max(lengths.values(), default=0) <= limit:
        return
    counts = Counter(reference[1] for reference in _ENTITY_REFERENCE.finditer(text))
    if total + sum(counts[name] * length for name, length in lengths.items()) > limit:
        name = max(lengths, key=lambda name: (counts[name] + 1) * lengths[name])
        raise InputError(
            f"{source}: XML entities such as {shown(name)} expand to more than the limit of "
            f"{limit:,} characters for a file of this size"
        )


def _iterate_levels(value: Any) -> Iterator[list[Any]]:
    """Yield the arrays and objects at each depth of a JSON value, without recursion."""
    level = [value] if isinstance(value, list | dict) else []
    while level:
        yield level
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]


def _check_context(context: dict[str, Any], source: str) -> None:
    def find_dependencies(term: str) -> set[str]:
        definition = context[term]
        values = definition.values() if isinstance(definition, dict) else [definition]
        iris = [value for value in (term, *values) if isinstance(value, str)]
        prefixes = [iri.partition(":")[0] for iri in iris if "://" not in iri]
        return {name for name in (*iris, *prefixes) if name in context and name != term}

    if len(context) <= MAX_DEPTH:
        return
    dependencies = {term: find_dependencies(term) for term in context if not term.startswith("@")}
    sorter = TopologicalSorter(dependencies)
    try:
        sorter.prepare()
    except CycleError as error:
        term = error.args[1][0]
        raise InputError(f"{source}: @context defines {shown(term)} through itself") from None
    for _ in range(MAX_DEPTH):
        sorter.done(*sorter.get_ready())
    if terms := sorter.get_ready():
        raise InputError(
            f"{source}: @context defines {shown(terms[0])} through a chain of more terms than "
            f"the limit of {MAX_DEPTH}"
        )
