from pathlib import Path

from pyg_oneshot.datasets.download import locate
from pyg_oneshot.datasets.one_shot_dataset import OneShotDataset, Transform, read_split
from pyg_oneshot.errors import InputError
from pyg_oneshot.io.one_shot import read_candidates

FILES = (
    "path_graph",
    *(f"{p}_tasks.json" for p in ("train", "dev", "test")),
    "rel2candidates.json",
)


class WikiOne(OneShotDataset):
    """Wiki-One, from "One-Shot Relational Learning for Knowledge Graphs" (Xiong et al. 2018), or
    any folder in its layout.

    4,838,244 entities, 5,859,240 triples of 822 relations, and 133, 16 and 34 tasks. It has no
    dependable address, so it is never downloaded. This loader has not been run on the real files.

    Args:
        root: The folder that has the five files. By default ``wiki-one`` under
            ``PYG_ONESHOT_DATA``, or else in the cache.
        transform: Applied to the ``Data`` on every access, and once for ``split``.
        pre_transform: Applied once, before ``transform``. Its output is not saved to disk.
    """

    def __init__(
        self,
        root: str | Path | None = None,
        transform: Transform | None = None,
        *,
        pre_transform: Transform | None = None,
    ) -> None:
        folder = locate("wiki-one", root)
        if missing := [file for file in FILES if not (folder / file).is_file()]:
            raise InputError(
                f"Wiki-One is not downloaded for you: put {', '.join(missing)} in {folder}, "
                f"or set PYG_ONESHOT_DATA to the folder that holds {folder.name}/"
            )
        split = read_split(folder, read_candidates(folder))
        super().__init__(folder, split, transform, pre_transform=pre_transform)
