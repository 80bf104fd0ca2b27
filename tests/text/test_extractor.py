import itertools
from types import SimpleNamespace

import pytest

from pyg_oneshot import InputError, KnowledgeGraph
from pyg_oneshot.text import Extractor, Sentence

FOUNDED, MARRIED = "[ada](head) founded [bo](tail)", "[cy](tail) married [dee](head)"
EXAMPLES = {"founder": [FOUNDED], "spouse": [Sentence.parse(MARRIED)]}


@pytest.fixture
def extractor(tiny):
    model = tiny()
    model.calibration.curves[:, 1, 0] = -14.99  # so that only a copy of an example passes
    extractor = Extractor(model, check=False)
    extractor.tagger = SimpleNamespace(names=lambda texts: [[] for _ in texts])
    return extractor


def test_one_row_for_each_sentence(extractor):
    sentences = [MARRIED, "[eli](head) sold it to [fay](tail)", FOUNDED]
    frame = extractor.classify(sentences, EXAMPLES)
    assert list(frame) == ["head", "tail", "relation", "score"]
    assert frame.iloc[:, :3].to_numpy().tolist() == [
        ["dee", "cy", "spouse"],
        ["eli", "fay", "none"],
        ["ada", "bo", "founder"],
    ]
    forced = extractor.classify(sentences, EXAMPLES, allow_none=False)
    assert forced.relation[1] in EXAMPLES
    assert forced.score.tolist() == pytest.approx(frame.score.tolist(), abs=1e-3)
    assert list(extractor.classify([], EXAMPLES)) == list(frame)


def test_labels_are_not_read_but_descriptions_and_concepts_are(extractor):
    def score(extractor, examples, descriptions=None):
        return extractor.classify(MARRIED, examples, descriptions).score[0]

    plain = score(extractor, {"a": FOUNDED})
    assert score(extractor, {"married": FOUNDED}) == pytest.approx(plain, rel=1e-3)
    assert score(extractor, {"a": FOUNDED}, {"a": "married"}) != pytest.approx(plain, rel=1e-2)
    assert score(
        Extractor(extractor.model, {"Cy": ["person"]}, check=False), {"a": FOUNDED}
    ) != pytest.approx(plain, rel=1e-2)


def test_examples_of_none_suppress_triples(extractor):
    triples = extractor.extract([FOUNDED, MARRIED], {"none": FOUNDED, "spouse": MARRIED})
    assert [triple[:3] for triple in triples] == [("dee", "spouse", "cy")]


def test_plain_text_finds_ids_and_direction(extractor):
    graph = KnowledgeGraph.from_triples([("Q1", "knows", "Q2")])
    graph.names = {"Q1": "cy", "Q2": "dee"}
    texts = ["dee is here", "cy married dee"]
    (triple,) = extractor.extract(texts, EXAMPLES, threshold=0.1, graph=graph)
    assert (*triple[:3], triple.sentence) == ("Q2", "spouse", "Q1", "cy married dee")
    assert (len(triple), triple.file, triple.line) == (5, None, 2)


def test_an_endless_corpus_is_streamed(extractor):
    assert next(extractor.extract(itertools.repeat(FOUNDED), EXAMPLES)).relation == "founder"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"examples": {}}, "examples must be a file, or map"),
        ({"examples": {"a": []}}, "'a' has no examples"),
        ({"examples": {"a": ["x"]}}, "relation 'a', example 1: mark one head"),
        ({"sentences": [FOUNDED, "x"]}, "sentence 2: mark one head"),
        ({"descriptions": {"spose": "x"}}, "nearest: 'spouse'"),
        ({"threshold": 2}, "from 0 to 1"),
        ({"threshold": 0.5, "allow_none": False}, "no effect"),
    ],
)
def test_mistakes(extractor, arguments, message):
    with pytest.raises(InputError, match=message):
        extractor.classify(**{"sentences": [FOUNDED], "examples": EXAMPLES, **arguments})


def test_a_pair_model_classifies_but_takes_no_descriptions(tiny):
    extractor = Extractor(tiny("conceptfere"), {"ada": ["person"]}, check=False)
    assert extractor.classify(FOUNDED, EXAMPLES, allow_none=False).relation[0] in EXAMPLES
    with pytest.raises(InputError, match="does not read descriptions"):
        extractor.classify(FOUNDED, EXAMPLES, {"founder": "founded"})
