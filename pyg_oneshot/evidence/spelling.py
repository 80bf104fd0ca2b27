"""Names as bags of words, and of runs of four letters."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from pyg_oneshot.evidence.matrices import sparse, with_ones

_GRAM = 4
# What follows so many characters is a description, and no longer a name.
_LONGEST = 200


class Spelling:
    """The words of every name, whatever their case and accents.

    Attributes:
        words: ``[names, words]``, 1 where a name has the word.
        grams: The same for the runs of four characters in its words, their ends included.
    """

    def __init__(self, names: pa.Array) -> None:
        named = np.flatnonzero(pc.binary_length(names).to_numpy())
        text = pc.utf8_slice_codeunits(names.take(named), 0, _LONGEST)
        # Chinese has no spaces, and each of its characters has a meaning.
        text = pc.replace_substring_regex(text, r"(\p{Han})", r" \1 ")
        split = pc.split_pattern_regex(text, r"[^\pL\pN\pM]+")
        filled = pc.not_equal(tokens := split.flatten(), "")
        self._owner = named[pc.list_parent_indices(split).filter(filled).to_numpy()]
        self._tokens = tokens.filter(filled).dictionary_encode()
        folded = pc.utf8_normalize(pc.utf8_lower(self._tokens.dictionary), "NFKD")
        folded = pc.replace_substring_regex(folded, "[\u0300-\u036f]", "").dictionary_encode()
        self._word = folded.indices.to_numpy()[self._tokens.indices.to_numpy()]
        shape = (len(names), len(folded.dictionary))
        self.words = with_ones(sparse(self._owner, self._word, shape))
        self.grams = with_ones(self.words @ _grams(folded.dictionary.to_pylist()))

    def written(self, name: int, word: int) -> str:
        """One of a name's words, as that name writes it."""
        start, end = self._owner.searchsorted([name, name + 1])
        return self._tokens[start + (self._word[start:end] == word).argmax()].as_py()


def _grams(words: list[str]) -> csr_array:
    padded = [f" {word} ".ljust(_GRAM) for word in words]
    codes = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.uint64)
    word = np.arange(len(words)).repeat([len(own) for own in padded])
    starts = np.flatnonzero(word[: 1 - _GRAM] == word[_GRAM - 1 :])
    keys = np.zeros(len(starts), np.uint64)
    for offset in range(_GRAM):
        keys = keys * np.uint64(65537) + codes[starts + offset]
    gram, distinct = pd.factorize(keys)
    return sparse(word[starts], gram, (len(words), len(distinct)))
