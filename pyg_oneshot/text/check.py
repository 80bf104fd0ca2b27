"""The check of the fast model's answers: does the sentence assert what the examples do?"""

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pyg_oneshot.data import Sentence
from pyg_oneshot.errors import shown
from pyg_oneshot.text.claims import Claim
from pyg_oneshot.text.entailment import Entailment, is_doubted, is_question

#: Below these log odds, the fast model's answer is not worth a check.
LEAST_CHECKED = -1.5
#: By default, a checked answer must be likelier than not.
CHECKED_THRESHOLD = 0.5
# A logistic curve, fitted by benchmarks/assertions.py: the weights of the entailment, of the fast
# model, of its preference for the other direction, of a word of doubt, and a constant.
WEIGHTS = (0.89, 0.91, 2.52, -2.07, -2.14)
# The entailment that is assumed without a check, and about the highest that the model gives.
_UNCHECKED, _SUREST = -3.0, 6.5
# Log odds from which no other answer is tried, and below which an answer cannot matter.
_SETTLED, _HOPELESS = 2.0, -3.0
# An example entails a claim that was cut from it rightly with at least these log odds.
_FAITHFUL = 1.0
# Where there is no claim, the other direction counts only beyond this lead.
_LEAD = 1.0
_MOST_CLAIMS, _MOST_TRIED, _LISTED = 5, 20, 3

log = logging.getLogger(__name__)


class Candidate(NamedTuple):
    """An answer of the fast model."""

    sentence: Sentence
    relation: str
    log_odds: float
    reverse: float  # those of the same relation from tail to head

    def terms(self, entailed: float) -> tuple[float, ...]:
        """What ``WEIGHTS`` multiply."""
        lead = min(self.log_odds - self.reverse, 0.0)
        return entailed, self.log_odds, lead, float(is_doubted(self.sentence)), 1.0

    @property
    def unchecked(self) -> float:
        """Its log odds where no claim is asked: lower if the other direction is far likelier."""
        return self.log_odds + WEIGHTS[2] * min(self.log_odds - self.reverse + _LEAD, 0.0)

    def checked(self, entailed: float) -> float:
        """Its log odds, given those of the entailment."""
        return sum(w * term for w, term in zip(WEIGHTS, self.terms(entailed), strict=True))


class Check:
    """Holds each relation's claims, such as "{head} was born in {tail}.".

    A claim that is not plain says more or less than its relation, so that most true sentences do
    not entail it. It is then asked only of a sentence that gives cause for doubt.

    Args:
        entailment: The model.
        examples: The sentences of each relation.
    """

    def __init__(self, entailment: Entailment, examples: Mapping[str, Sequence[Sentence]]) -> None:
        self.entailment, self.claims, self.plain, self.asks = entailment, {}, set(), set()
        for relation, sentences in examples.items():
            cut = [(Claim.of(sentence), sentence) for sentence in sentences[:_MOST_TRIED]]
            plain = [(claim, sentence) for claim, sentence in cut if claim.is_plain]
            if 2 * len(plain) > len(cut):
                texts = [s.text for _, s in plain], [claim.about(s) for claim, s in plain]
                entailed = zip(plain, entailment(*texts).tolist(), strict=True)
                plain = [own for own, log_odds in entailed if log_odds >= _FAITHFUL]
            if 2 * len(plain) > len(cut):
                self.plain.add(relation)
            if any(map(is_question, sentences)):
                self.asks.add(relation)
            templates = {claim.template: claim for claim, _ in plain or cut}
            ordered = sorted(templates.values(), key=lambda claim: len(claim.template))
            self.claims[relation] = ordered[:_MOST_CLAIMS]
        if vague := [relation for relation in examples if relation not in self.plain]:
            log.warning(
                f"The examples of {', '.join(map(shown, vague[:_LISTED]))}"
                f"{' and others' * (len(vague) > _LISTED)} give no plain claim, so a neighbouring "
                "relation may be taken for them. Give short ones, as in "
                "'[Marie Curie](head) was born in [Warsaw](tail).'"
            )

    def applies(self, first: Candidate, always: bool) -> bool:
        """Whether a pair is checked, given its likeliest answer, and whether it ``always`` is."""
        sentence = first.sentence
        is_due = always or first.relation in self.plain or is_doubted(sentence)
        return first.relation in self.claims and (is_due or is_question(sentence))

    def __call__(self, answers: list[list[Candidate]]) -> list[tuple[Candidate, float]]:
        """The best of each pair's candidates, which come the likeliest first, and its log odds."""
        best, trials = [], []
        for candidates in answers:
            first = candidates[0]
            is_asked = is_question(first.sentence) and first.relation not in self.asks
            entailed = -_SUREST if is_asked or self._is_worth(first) else _UNCHECKED
            best.append((first, first.checked(entailed)))
            worth = [] if is_asked else filter(self._is_worth, candidates)
            trials.append([(own, claim) for own in worth for claim in self.claims[own.relation]])
        for turn in range(max(map(len, trials), default=0)):
            rows = [n for n, own in enumerate(trials) if turn < len(own) and best[n][1] < _SETTLED]
            asked = [trials[row][turn] for row in rows]
            texts = [c.sentence.text for c, _ in asked], [k.about(c.sentence) for c, k in asked]
            found = self.entailment(*texts).tolist()
            for row, (candidate, _), entailed in zip(rows, asked, found, strict=True):
                if (log_odds := candidate.checked(entailed)) > best[row][1]:
                    best[row] = candidate, log_odds
        return best

    def _is_worth(self, candidate: Candidate) -> bool:
        is_likely = candidate.log_odds >= LEAST_CHECKED and candidate.checked(_SUREST) > _HOPELESS
        return is_likely and candidate.relation in self.claims
