"""Questions and answers in the user's labels, by any graph model."""

from pyg_oneshot.reasoning.explanation import Explanation, Reason
from pyg_oneshot.reasoning.export import accepted_facts
from pyg_oneshot.reasoning.models import load_model
from pyg_oneshot.reasoning.reasoner import Reasoner
from pyg_oneshot.reasoning.relation import Relation

__all__ = ["Explanation", "Reason", "Reasoner", "Relation", "accepted_facts", "load_model"]
