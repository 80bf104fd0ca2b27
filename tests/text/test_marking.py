from dataclasses import replace

from pyg_oneshot.text import Sentence
from pyg_oneshot.text.marking import Marker, Role


def marked(sentence, window=32):
    """With words in place of ids."""
    return Marker(lambda texts: [text.split() for text in texts], window, 2).sentence(sentence)


def words(tokens):
    return " ".join(word for word, _ in tokens)


def test_marks_and_concepts(caplog):
    sentence = replace(Sentence.parse("[ a [T](tail) b [H](head)"), head_concepts=("x", "y", "z"))
    tokens = marked(sentence)
    assert words(tokens) == "[ a { T } b [ H ( x, y ) ]"
    assert [role for word, role in tokens if word == "["] == [Role.CONTEXT, Role.HEAD_MARK]
    assert not caplog.records


def test_an_entity_inside_the_other():
    assert words(marked(Sentence("the Bank of Kent fell", (4, 16), (12, 16)))) == (
        "the [ Bank of Kent ] { Kent } fell"
    )


def test_a_long_sentence_keeps_both_entities_and_is_reported(caplog):
    a, b, c = (" ".join(f"{letter}{n}" for n in range(100)) for letter in "abc")
    assert words(marked(Sentence.parse(f"{a} [H](head) {b} [T](tail) {c}"))) == (
        "a94 a95 a96 a97 a98 a99 [ H ] b0 b1 b2 b3 b4 b5 "
        "b94 b95 b96 b97 b98 b99 { T } c0 c1 c2 c3 c4 c5"
    )
    assert "shortened to the window of 32 tokens: 'a0 a1" in caplog.text


def test_a_long_entity_is_reported(caplog):
    assert (
        words(marked(Sentence.parse(f"[{'h ' * 50}](head) [T](tail)"))) == f"[ {'h ' * 8}] {{ T }}"
    )
    assert "shortened" in caplog.text


def test_special_tokens_in_a_text_are_words(tiny):
    encoder = tiny().encoder
    assert encoder.tokenize(["[SEP]"]) == encoder.tokenize(["[ sep ]"])
