from pathlib import Path
from typing import ClassVar

from pyg_oneshot.data import KnowledgeGraph, TaskSplit
from pyg_oneshot.datasets.download import fetch, locate
from pyg_oneshot.datasets.one_shot_dataset import OneShotDataset, Transform
from pyg_oneshot.io.triples import read_triples


class FB15kOne(OneShotDataset):
    """A one-shot split of FB15k (Bordes et al. 2013), after Sun, Zhou and Zong (2021).

    Theirs is unpublished, so figures on this one do not compare with the paper's. It is
    :meth:`TaskSplit.of_rare` on FB15k's three files together: 578,731 background triples, and 53,
    5 and 10 tasks. Every entity is a candidate.

    Args:
        root: The folder that has, or is to get, the three files. By default ``fb15k`` under
            ``PYG_ONESHOT_DATA``, or else in the cache.
        transform: Applied to the ``Data`` on every access, and once for ``split``.
        pre_transform: Applied once, before ``transform``. Its output is not saved to disk.
    """

    url = (
        "https://raw.githubusercontent.com/villmow/datasets_knowledge_embedding/"
        "9e392453d6804d1f51c13e5650ae58ed48b638d5/FB15K"
    )
    checksums: ClassVar[dict[str, str]] = {
        "train.txt": "f9cdfd2685f6483bd3a499d433919b15d62f0715c6cf18b2ca30c2aa5c47a704",
        "valid.txt": "471929cde9cf74b1caa8348c2b601c8010d6b2f2a56bae49b4ebfd14c9bce855",
        "test.txt": "5b60b4de325482c3368e22d0b7452d465b09a610fea0ce3768d8b1e8b5a7e42a",
    }

    def __init__(
        self,
        root: str | Path | None = None,
        transform: Transform | None = None,
        *,
        pre_transform: Transform | None = None,
    ) -> None:
        folder = locate("fb15k", root)
        fetch(folder, self.url, self.checksums)
        triples = (t for file in self.checksums for t in read_triples(folder / file, header=False))
        split = TaskSplit.of_rare(KnowledgeGraph.from_triples(triples), train=53, dev=5, test=10)
        super().__init__(folder, split, transform, pre_transform=pre_transform)
