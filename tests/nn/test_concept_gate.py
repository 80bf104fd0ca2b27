import math

import torch
from rounding import assert_close

from pyg_oneshot.nn import ConceptGate


def test_each_entity_is_gated_on_its_own_concepts():
    gate = ConceptGate(1, 1, channels=1, threshold=0.7)
    for weight in gate.parameters():
        torch.nn.init.ones_(weight)
    # Attention of 3/4 and 1/4; of 2/3 and 1/3; one concept; none.
    concepts = torch.tensor([[math.log(3), 0], [math.log(2), 0], [-5, 9], [1, 1]]).unsqueeze(-1)
    mask = torch.tensor([[1, 1], [1, 1], [1, 0], [0, 0]]).bool()
    passed = gate(torch.ones(4, 1), concepts, mask)
    assert passed.tolist() == [[1, 0], [0, 0], [1, 0], [0, 0]]

    passed[1, 0].backward()  # a shut gate still has the softmax's gradient, p (1 - p) dx
    assert_close(gate.concept.weight.grad, torch.tensor([[2 / 9 * math.log(2)]]))


def test_an_untrained_gate_passes_the_concept_nearest_to_the_sentence():
    torch.manual_seed(0)
    concepts = torch.randn(20, 2, 64)
    passed = ConceptGate(64, 64)(concepts[:, 1], concepts, torch.ones(20, 2, dtype=torch.bool))
    assert passed.round().tolist() == [[0, 1]] * 20
