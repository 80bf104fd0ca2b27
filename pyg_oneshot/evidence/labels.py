"""What labels say of their entities: a name, unless they are opaque ids, and perhaps a type."""

from collections.abc import Iterable
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyg_oneshot.data import KnowledgeGraph

# The folder of an address, or prefixes such as `concept:city:`. "Alien: Covenant" has neither.
_NAMESPACE = r"^(?:(?:\w+:/)?/\S*[/#]|(?:[A-Za-z][\w.-]*:+)+)"
_CODES = (
    r"\PL*|[A-Za-z]\d*",  # 1234, Q42
    r"[A-Za-z]+(?:\d{5,}|[_-]?0\d{3,})",  # CHEMBL12345, GO_0008150
    r"0[0-9a-z_]+",  # Freebase's 06wxw
    r"[0-9A-Fa-f-]{8,}",  # hashes and UUIDs
    r"[A-Za-z]*(?:\d+[A-Za-z]+){3,}\d*",  # other random keys
)
# `person17` is a serial number if so many labels have its stem. `Apollo_11` is a name.
_FEWEST_SERIALS, _SERIAL_SHARE = 8, 0.02


def names_and_namespaces(graph: KnowledgeGraph) -> tuple[pa.Array, pa.Array]:
    """Each entity's name, and the namespace or stem of its label. Either may be empty.

    A label stands in for a missing name: its last part, split at underscores and changes of case.
    """
    labels = _texts(graph.entities)
    prefixed = pc.match_substring_regex(labels, rf"{_NAMESPACE}[^\s_:]")
    parts = pc.extract_regex(labels.filter(prefixed), f"(?s)(?P<space>{_NAMESPACE})(?P<own>.+)")
    space = pc.replace_with_mask(pc.binary_repeat(labels, 0), prefixed, parts.field("space"))
    own = pc.replace_with_mask(labels, prefixed, parts.field("own"))

    stem = pc.ascii_rtrim(own, "0123456789")
    numbered = pc.not_equal(stem, own).to_numpy(zero_copy_only=False)
    stems = stem.dictionary_encode().indices.to_numpy()
    common = np.bincount(stems, numbered) >= max(_FEWEST_SERIALS, _SERIAL_SHARE * len(labels))
    serial = pa.array(numbered & common[stems])
    opaque = pc.or_(serial, pc.match_substring_regex(own, f"^(?:{'|'.join(_CODES)})$"))
    space = pc.if_else(serial, pc.binary_join_element_wise(space, stem, _texts([""])[0]), space)

    names = pc.replace_with_mask(
        pc.binary_repeat(labels, 0), pc.invert(opaque), _spaced(own.filter(pc.invert(opaque)))
    )
    if graph.names:
        given = _texts(graph.names.get(label, label) for label in graph.entities)
        names = pc.if_else(pc.equal(given, labels), names, given)
    return names, space


def _spaced(labels: pa.Array) -> pa.Array:
    escaped = pc.match_substring(labels, "%")
    plain = _texts(map(unquote, labels.filter(escaped).to_pylist()))
    labels = pc.replace_with_mask(labels, escaped, plain)
    labels = pc.replace_substring_regex(labels, r"(\p{Ll}\p{Ll})(\p{Lu}\p{Ll})", r"\1 \2")
    return pc.replace_substring(labels, "_", " ")


def _texts(texts: Iterable[str]) -> pa.Array:
    texts = list(texts)
    try:
        return pa.array(texts, pa.large_string())
    except UnicodeEncodeError:  # Half of a surrogate pair is valid in Python alone.
        return pa.array([text.encode(errors="replace") for text in texts], pa.large_string())
