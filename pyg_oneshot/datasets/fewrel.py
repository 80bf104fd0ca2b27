import json
from functools import cached_property
from pathlib import Path

from pyg_oneshot.data import Corpus
from pyg_oneshot.datasets.download import fetch, locate

TRAIN_RELATIONS = 50

_CHECKSUMS = {
    "pid2name.json": "eeedd25512a8e4c2bc06b78009836d27de81807bcba6ed929debd5cd713c07ea",
    "val_wiki.json": "76bb44c2485b6faed358a3ce040eadafcc8a8835245cd7e6afc1bef672d4a0bf",
    "val_pubmed.json": "fc0f13b534f6664fe0d8aec231d7590313bc6510d00dbc1b6746147f6a2b46e6",
    # Not published: the training file decoded from its bert-base-uncased word pieces.
    "train_wiki_rebuilt.json": "b18de70092f5cb5ab606ba9dc50e2ac88fd0e075dfdd31066f7b8a5aec2e0935",
    "train_wiki.json": "git:4fee283724b455bab1fcbf76bfdef02283bb44f5",
}


class FewRel:
    """FewRel (Han et al. 2018; Gao et al. 2019), in the split of Yang et al. (2021).

    Wikipedia sentences labelled by crowd workers, 700 for each relation, under CC BY-SA 4.0.
    Each part is a ``Corpus`` with "name: description" for its relations, and is downloaded and
    read on first use.

    Args:
        root: The folder that has, or is to get, the files. By default ``fewrel`` under
            ``PYG_ONESHOT_DATA``, or else in the cache.
    """

    url = (
        "https://raw.githubusercontent.com/thunlp/FewRel/"
        "278a2315d2138810a379cd8d5718914dc56e2582/data"
    )

    def __init__(self, root: str | Path | None = None) -> None:
        self.folder = locate("fewrel", root)

    @cached_property
    def train(self) -> Corpus:
        """The first 50 relations of ``train_wiki``."""
        return self._train_wiki.subset(list(self._train_wiki.sentences)[:TRAIN_RELATIONS])

    @cached_property
    def dev(self) -> Corpus:
        """The other 14, on which settings are chosen."""
        return self._train_wiki.subset(list(self._train_wiki.sentences)[TRAIN_RELATIONS:])

    @cached_property
    def test(self) -> Corpus:
        """The 16 relations of ``val_wiki``; FewRel's own test set is not published."""
        return self._described(self._file("val_wiki.json"))

    @cached_property
    def pubmed(self) -> Corpus:
        """``val_pubmed``: 100 biomedical sentences of 10 relations, described by their labels."""
        sentences = Corpus.read(self._file("val_pubmed.json")).sentences
        return Corpus(sentences, {label: label.replace("_", " ") for label in sentences})

    @cached_property
    def _train_wiki(self) -> Corpus:
        names = ("train_wiki.json", "train_wiki_rebuilt.json")
        found = next((name for name in names if (self.folder / name).is_file()), names[0])
        return self._described(self._file(found))

    def _file(self, name: str) -> Path:
        fetch(self.folder, self.url, {name: _CHECKSUMS[name]})
        return self.folder / name

    def _described(self, path: Path) -> Corpus:
        names = json.loads(self._file("pid2name.json").read_bytes())
        sentences = Corpus.read(path).sentences
        return Corpus(sentences, {relation: ": ".join(names[relation]) for relation in sentences})
