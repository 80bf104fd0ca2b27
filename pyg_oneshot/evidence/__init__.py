"""The evidence ranker, the default model: one example, any graph, no training.

It compares a pair with the examples in many ways that mean the same on every graph, and a small
network weighs the results. Read ``ranker`` first, and then in this order:

1. ``index``, on ``view``, ``roles`` and ``matrices``: what is worked out once for a graph.
2. ``examples``, ``rules`` (on ``walks``) and ``analogies``: what is computed once for a relation.
3. ``grid``, ``features`` and ``table``: the evidence for some pairs. ``comparison``, on ``ends``,
   is the same for telling which relation a pair has, and ``descriptions`` for types and names.
4. ``network``: from evidence to a score.
5. ``scorer`` and ``ranking``, with ``batches``, ``prior`` and ``shortlist``: the model on one
   graph, and one relation.
6. ``reasons``, on ``routes``: which evidence moved a score, and the edges that show it.
7. ``episodes``, ``objectives`` and ``fit``: training. ``weights`` holds the shipped result.
"""

from pyg_oneshot.evidence.ranker import SHIPPED, EvidenceRanker

__all__ = ["SHIPPED", "EvidenceRanker"]
