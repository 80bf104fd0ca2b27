import pytest

from pyg_oneshot.text import Sentence
from pyg_oneshot.text.claims import Claim
from pyg_oneshot.text.entailment import is_doubted, is_question

pytest.importorskip("textblob")


@pytest.mark.parametrize(
    ("example", "claim"),
    [
        ("[Kahlo](head) was born in [Coyoacán](tail) in 1907.", "H was born in T."),
        ("[Cash](head) and [Carter](tail) married in 1968.", "H and T married."),
        ("The capital of [Peru](head) is [Lima](tail).", "The capital of H is T."),
        ("[Sildenafil](head) is a potent [PDE5](tail) inhibitor.", "H is an inhibitor of T."),
        ("[Lee](tail), the author of [Mockingbird](head), hid.", "T is the author of H."),
        ("[Bo](head) was born in Bonn and died in [Vienna](tail).", "H died in T."),
        ("[Aspirin](head) does not treat [flu](tail).", "H does not treat T."),
        ("[Liza](head) is the eldest daughter of [Judy](tail).", "H is the eldest child of T."),
        ("[Wheezing](head) is a common sign of [asthma](tail).", "H is a sign of T."),
        (
            "Begun in 1946, the [Vespa](head), a scooter, is made by [Piaggio](tail).",
            "H is made by T.",
        ),
        (
            "On 21 May 1945 [Bogart](head), the star of Casablanca (1942), married the young "
            "actress [Bacall](tail) at a farm in Ohio.",
            "H married T.",
        ),
    ],
)
def test_a_plain_claim(example, claim):
    found = Claim.of(Sentence.parse(example))
    assert (found.template.format(head="H", tail="T"), found.is_plain) == (claim, True)


@pytest.mark.parametrize(
    "example",
    [
        "He was cast in [Disney](tail)'s [Aladdin](head) after many years on the stage in London.",
        "[Bonn](head), [Germany](tail)",
    ],
)
def test_a_relation_that_is_only_in_passing_gives_no_plain_claim(example):
    assert not Claim.of(Sentence.parse(example)).is_plain


def test_braces_in_a_text_stay_text():
    sentence = Sentence.parse("[{0}](head) {x} binds {tail} [{y}](tail) {")
    assert Claim.of(sentence).about(sentence).endswith("{y}.")


@pytest.mark.parametrize(
    ("text", "doubted", "asked"),
    [
        ("It is a myth that [A](head) made [B](tail).", True, False),
        ("[A](head) didn't make [B](tail).", True, False),
        ("[A](head), who never drove, made [B](tail) in May, not in June.", False, False),
        ('"Did [A](head) make [B](tail)?"', False, True),
        ("[A](head) wrote [Quo Vadis?](tail)", False, False),
    ],
)
def test_doubt(text, doubted, asked):
    sentence = Sentence.parse(text)
    assert (is_doubted(sentence), is_question(sentence)) == (doubted, asked)


def test_a_shortened_sentence_keeps_its_opening_and_its_entities():
    words = " ".join(map(str, range(20)))
    short = Sentence.parse(f"Not {words} [A](tail) {words} [B](head) {words}").shortened(2)
    assert short.text == "Not 0 ... 18 19 A 0 1 ... 18 19 B 0 1 ..."
    assert (short.head, short.tail) == ("B", "A")
