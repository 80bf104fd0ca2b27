import math

import pytest
import torch
from rounding import assert_close
from torch.nn.functional import conv1d

from pyg_oneshot.nn import MLMAN, CNNEncoder, DescriptionFusion


def test_the_cnn_reads_words_and_their_distances_to_both_entities():
    encoder = CNNEncoder(torch.randn(9, 4), channels=3, max_length=5, position_channels=2)
    words, entities = torch.tensor([[4, 7, 2, 0, 0]]), torch.tensor([[2, 0]])
    to_head, to_tail = encoder.to_head.weight[[3, 4, 5]], encoder.to_tail.weight[[5, 6, 7]]
    x = torch.cat([encoder.words.weight[[4, 7, 2]], to_head, to_tail], dim=1)
    expected = conv1d(x.T, encoder.conv.weight, encoder.conv.bias, padding=1).relu().T
    assert_close(encoder(words, entities)[0], torch.cat([expected, torch.zeros(2, 3)]))
    assert_close(encoder.pool(words, entities)[0], expected.amax(0))


def test_description_fusion_by_hand():
    fusion = DescriptionFusion(1)
    weights = {"affinity.weight": [[1.0]], "gate.weight": [[1.0, -1.0]], "gate.bias": [0.0]}
    fusion.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    sentence, description = torch.tensor([[[1.0], [2.0], [50.0]]]), torch.tensor([[[1.0], [-1.0]]])
    found = fusion(sentence, torch.tensor([[1, 1, 0]]) > 0, description, torch.ones(1, 2) > 0)
    # The words' best matches are 1 and 2 in the sentence, and 2 and -1 in the description.
    said, known = (math.e + 2 * math.e**2) / (math.e + math.e**2), math.tanh(1.5)
    gate = 1 / (1 + math.exp(known - said))
    assert found.item() == pytest.approx(gate * said + (1 - gate) * known)


def test_mlman_is_the_papers_equations_on_sentences_without_padding():
    model, lstm = MLMAN(4, 3).eval(), torch.nn.LSTM(3, 3, bidirectional=True)
    back = {f"{name}_reverse": weight for name, weight in model.back.state_dict().items()}
    lstm.load_state_dict(model.ahead.state_dict() | back)

    def sentence(own, found):
        states = lstm(model.fuse(torch.cat([own, found, (own - found).abs(), own * found], 1)))[0]
        return torch.cat([states.amax(0), states.mean(0)])

    def logit_and_spread(examples, query):
        words = torch.cat(examples)
        asked = sentence(query, (query @ words.T).softmax(1) @ words)
        given = torch.stack([sentence(s, (s @ query.T).softmax(1) @ query) for s in examples])
        weights = torch.cat([model.match(torch.cat([one, asked])) for one in given]).softmax(0)
        logit = model.match(torch.cat([weights @ given, asked]))[0]
        return torch.stack([logit, (given - weights @ given).square().sum(1).mean()])

    x, lengths = torch.randn(3, 2, 5, 4), torch.tensor([[5, 2], [3, 4], [1, 4]])
    mask = torch.arange(5) < lengths.unsqueeze(2)
    *ways, queries = ([x[i, j][mask[i, j]] for j in range(2)] for i in range(3))
    expected = torch.stack([logit_and_spread(way, query) for query in queries for way in ways])
    logits, spread = model(x[:2], mask[:2], x[2], mask[2])
    assert_close(logits.flatten(), expected[:, 0])
    assert_close(spread, expected[:, 1].mean())
