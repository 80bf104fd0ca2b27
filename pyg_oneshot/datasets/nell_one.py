from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import pandas as pd
import torch

from pyg_oneshot.data import TaskSplit
from pyg_oneshot.datasets.download import fetch, locate
from pyg_oneshot.datasets.one_shot_dataset import OneShotDataset, Transform, read_split


class NELLOne(OneShotDataset):
    """NELL-One, from "One-Shot Relational Learning for Knowledge Graphs" (Xiong et al. 2018).

    68,544 entities, 181,109 background triples of 291 relations, and 51, 5 and 11 relations to
    train, choose and test on. ``dataset[0]`` is the background graph as ``Data`` with
    ``edge_index`` and ``edge_type``; ``dataset.split`` has the labels and the tasks.

    Args:
        root: The folder that has, or is to get, the four files. By default ``nell-one`` under
            ``PYG_ONESHOT_DATA``, or else in the cache.
        transform: Applied to the ``Data`` on every access, and once for ``split``.
        pre_transform: Applied once, before ``transform``. Its output is not saved to disk.
    """

    url = (
        "https://raw.githubusercontent.com/WenxuanLiu666/NFI-FKGC/"
        "54d209418188cc956b5d783a5016a6f814bc6055/NFI-FKGC/NELL"
    )
    checksums: ClassVar[dict[str, str]] = {
        "path_graph": "2656b41f1e50f2b0d470abd6ee89f6485bf4e6e8be2dc468ebb716b3b1968936",
        "train_tasks.json": "b3bf56da6112442b9243efff319c206b431ada6292aad8e1f73dc610d905f53f",
        "dev_tasks.json": "b6fe8e053b428fe087fb662593fde6d3b7e6c83219f9aa78d2f219d25e1aebf0",
        "test_tasks.json": "5a0d6a7e1f359100ba313e5811f75e39d23a7089497e68ce4c06d354fdca72ab",
    }

    def __init__(
        self,
        root: str | Path | None = None,
        transform: Transform | None = None,
        *,
        pre_transform: Transform | None = None,
    ) -> None:
        folder = locate("nell-one", root)
        fetch(folder, self.url, self.checksums)
        split = read_split(folder)

        # The published candidates of a relation are all entities of its tails' types.
        types = [label.split(":")[1] if ":" in label else None for label in split.graph.entities]
        split = replace(split, kinds=torch.from_numpy(pd.factorize(pd.Series(types))[0]))
        train, dev, test = (
            [replace(task, candidates=split.candidates_of(task)) for task in tasks]
            for tasks in (split.train, split.dev, split.test)
        )
        split = TaskSplit(split.graph, train, dev, test, split.kinds)
        super().__init__(folder, split, transform, pre_transform=pre_transform)
