from types import SimpleNamespace

import pytest
import torch
from scipy.stats import sem

from pyg_oneshot import InputError
from pyg_oneshot.text import Evaluator
from pyg_oneshot.text.calibration import Calibration
from pyg_oneshot.text.evaluation import Outcomes


def outcomes(logits):
    logits = torch.tensor(logits, dtype=torch.float)
    return Outcomes(logits, 1, torch.zeros(len(logits), logits.size(2), dtype=torch.bool))


def test_accuracy_shares_ties_and_has_the_usual_interval():
    accuracy = outcomes([[[1, 0], [0, 1]], [[1, 0], [1, 0]], [[3, 3], [1, 0]]]).accuracy()
    assert accuracy.value == pytest.approx((1 + 0.5 + 0.25) / 3)
    assert accuracy.margin == pytest.approx(1.96 * sem([1, 0.5, 0.25]))


def test_precision_and_recall_by_hand():
    # A new calibration answers from logit 0. The last query is "none", and counts twice.
    found = outcomes([[[1, 0], [1, 0], [-1, -1]], [[-1, -2], [0, 1], [1, 0]]])
    precision, recall = found.precision_and_recall(SimpleNamespace(calibration=Calibration()))
    assert (precision.value, recall.value) == (2 / 5, 2 / 4)


def test_calibration_recovers_a_known_curve():
    generator = torch.Generator().manual_seed(0)
    logits, shots = torch.randn(20_000, generator=generator), torch.tensor([1, 5]).repeat(10_000)
    holds = torch.bernoulli((2 * logits - 1 / shots).sigmoid(), generator=generator)
    calibration = Calibration()
    calibration.fit_curve(True, logits, shots, holds)
    log_odds = calibration(torch.ones(1, 3), [1, 5, 1], [True, True, False])
    assert log_odds[0].tolist() == pytest.approx([1.0, 1.8, 1.0], abs=0.15)


def test_the_threshold_has_the_best_f1():
    calibration = Calibration()
    right = torch.tensor([False, True, True, False, False, True])
    probability = torch.tensor([0.1, 0.9, 0.75, 0.3, 0.2, 0.05])
    calibration.fit_threshold(probability, right, torch.ones(6), wanted=3)
    assert calibration.threshold == 0.75  # 4/5, where answering all gives 6/9


def test_none_queries_need_a_relation_to_spare(tiny, verbs):
    evaluator = Evaluator(tiny(), verbs)
    assert evaluator.run(5, episodes=2, none=True).logits.shape == (2, 8, 5)
    with pytest.raises(InputError, match="need 9 relations"):
        evaluator.run(8, none=True)
