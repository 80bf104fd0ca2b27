import pytest

from pyg_oneshot import InputError
from pyg_oneshot.data import Sentence


def test_parse_removes_the_marks():
    sentence = Sentence.parse("[Ada Byron](tail) founded [Looms Ltd](head).")
    assert sentence == Sentence("Ada Byron founded Looms Ltd.", (18, 27), (0, 9))
    assert (sentence.reversed().head, sentence.reversed().tail) == ("Ada Byron", "Looms Ltd")


def test_other_brackets_stay_text():
    sentence = Sentence.parse("[1] [benzo[a]pyrene](head) (sic) harms [NA](Tail) [see](there)")
    assert sentence.text == "[1] benzo[a]pyrene (sic) harms NA [see](there)"
    assert (sentence.head, sentence.tail) == ("benzo[a]pyrene", "NA")


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("no marks", "found 0 and 0"),
        ("[a](head) [b](head) [c](tail)", "found 2 and 1"),
        ("[ ](head) and [b](tail)", "the head is empty"),
        (None, "must be text"),
    ],
)
def test_parse_names_the_mistake(marked, message):
    with pytest.raises(InputError, match=message):
        Sentence.parse(marked)


def test_from_tokens_keeps_its_place_past_blank_tokens():
    sentence = Sentence.from_tokens(["a", " ", "New", "York", "", "b"], [2, 3], [5])
    assert (sentence.head, sentence.tail) == ("New York", "b")


@pytest.mark.parametrize("head", [[], [0, 2], [3], [-1], [[0]], [0.0], 0])
def test_from_tokens_wants_a_run_of_indices(head):
    with pytest.raises(InputError, match="the head must list every index"):
        Sentence.from_tokens(["a", "b", "c"], head, [1])
