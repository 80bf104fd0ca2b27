import math

import torch
from rounding import assert_close

from pyg_oneshot.nn import ConceptFusion


def test_a_word_attends_to_words_and_concepts_but_not_padding():
    fusion = ConceptFusion(1)
    for name, weight in fusion.named_parameters():
        torch.nn.init.constant_(weight, float("weight" in name))
    words, concepts = torch.tensor([[[1.0], [50.0]]]), torch.tensor([[[2.0]]])
    fused = fusion(words, concepts, torch.tensor([[True, False]]))
    on_concept = math.exp(2) / (math.exp(1) + math.exp(2))
    assert_close(fused[0, 0], torch.tensor([1 + (1 - on_concept) + 2 * on_concept]))
