"""Graphs, tasks and episodes."""

from pyg_oneshot.data.adjacency import Adjacency
from pyg_oneshot.data.corpus import Corpus
from pyg_oneshot.data.episodes import Episode, EpisodeSampler
from pyg_oneshot.data.graph import KnowledgeGraph
from pyg_oneshot.data.sentence import Sentence
from pyg_oneshot.data.splits import TaskSplit
from pyg_oneshot.data.tasks import Task

__all__ = [
    "Adjacency", "Corpus", "Episode", "EpisodeSampler", "KnowledgeGraph", "Sentence", "Task",
    "TaskSplit",
]  # fmt: skip
