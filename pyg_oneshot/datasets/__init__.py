"""Benchmark datasets."""

from pyg_oneshot.datasets.fb15k_one import FB15kOne
from pyg_oneshot.datasets.fewrel import FewRel
from pyg_oneshot.datasets.nell_one import NELLOne
from pyg_oneshot.datasets.wiki_one import WikiOne

__all__ = ["FB15kOne", "FewRel", "NELLOne", "WikiOne"]
