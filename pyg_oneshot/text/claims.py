"""What an example says of its two entities and no more, to be said of two others."""

import re
from typing import NamedTuple

from pyg_oneshot.data import Sentence
from pyg_oneshot.text.words import Words

_NOUN = "[JPN9]*[PN9]"
_PHRASE = f"[DS]?{_NOUN}"
_CONTENT = "[^E]*[VNJP][^E]*"
# Patterns over the kinds of `Words`, in order. What a pattern's group matches is cut.
_CUTS = (
    r"(\([^()E]*\)|[.()])",
    r"(^[^E]*,|,[^E]*$)",  # clauses before and after both entities
    r"E(,[^E]*,)(?=[^,E]*[VAN][^,E]*E)",  # an aside between them
    r"([IT]R)(?=[IT])",  # "from north to south"
    r"(R)(?!O)",  # adverbs, but not as in "north of"
    rf"[VIOT]({_PHRASE}(?:,{_PHRASE})*,?C)D?E",  # others in a list
    r"SJ*N+(,D?)E",
    r"^([^E]*)E,(?:W|DJ*N+OD?E)",
    r"E(,W)[AV]",
    rf"(?!(?<=E)IS)([IT]{_PHRASE}(?:O{_PHRASE})*)(?=[VACW,]|$|(?<=9)[IT])",  # "in 1975"
    rf"(?:(?<=E)|(?<=[VN]))([ITO]{_PHRASE}(?:O{_PHRASE})*)(?=[IT])",
    r"^(ID?[P9]*9)D?[JNP]*E",
    r"[DIOVA]([P9]+)[NJE]",  # "a 1990 French film"
    r"(?:^|[VIOT])(D?[JPN9]*)(?=E)",  # "married the young actress E"
    r"(J+)E",
    r"S([JN]+)N[IT]",  # "his undergraduate studies at"
    r"E([^E]+?)(?<![AVT])A*V(?:TV)?[^VE]*E",  # all but the last verb between them
    # The words around the entities matter only where they complete those between.
    rf"^([^E]*)(?<![OIT])E{_CONTENT}E",
    r"^([^E]*[CW])[^E]*E[^E]*E",
)
_ENDINGS = (
    r"E[^E]*E(?:I?S)?[JN]*N(.*)",  # "is an E inhibitor", "has E as its capital"
    rf"(?:E{_CONTENT}|[VN][^E]*E[^E]*|ES)E(.*)",
    rf"E[^E]*E(?:A*V(?:{_PHRASE})?|A+{_PHRASE}|A+J)(.*)",  # "E and E were married"
    r"E[^E]*E(.*)",
)
# A phrase is made a sentence: what the group matches gives way to the words.
_VERBS = (
    ("^E(,)D?[JNP]*(?:[NP][OIT][^VAE]*E|EN+)$", "is"),  # "E, the founder of E"
    ("^ESJ*N+()E$", "is"),
    ("^[^E]*OE(,)E$", "is"),
)
# A plain claim is of a short example, or has the subject and the predicate of a long one.
_SHORT, _MOST_WORDS = 12, 9
_SUBJECT = (
    r"(?:[^E]*,|I[^,E]*)?D?[JNP]*E(?:\([^)]*\))?"
    r"(?:(?:,[^E]*,)?R*[AV]|,D?[JNP]+[OV]|,W?[AR]*V|CE[AV]|,WN+A|SJ*N+[,A]D?E)"
    r"|[^E]*E,DJ*N+OD?E"
)
_PREDICATE = r"E(?:CE)?(?:A*V|A+D?[JNP]+[OIT]E$|(?:,W|SJ*)N+AE$)[^,]*$"
# A claim is to hold whatever an entity's sex, and without adjectives but for those that define.
_GENERAL = {"his": "their", "her": "their", "son": "child", "daughter": "child"}
_GENERAL |= {"husband": "spouse", "wife": "spouse", "brother": "sibling", "sister": "sibling"}
_TELLING = re.compile(
    r"\w{3,}est|chief|prime|official|national|native|former|first|last|next|previous|half|active"
    r"|executive|financial|technical|managing|founding|lead|head|close|musical|original"
)


class Claim(NamedTuple):
    """A sentence with gaps for a head and a tail."""

    template: str
    is_plain: bool  # whether it is short, and the main thing that its example says

    @classmethod
    def of(cls, example: Sentence) -> Claim:
        """The example without its asides, dates, other names and further clauses."""
        first, second = sorted([example.head_span, example.tail_span])
        if first[1] > second[0]:
            return cls("{head} {tail}.", False)
        spans, kinds = Words.of(example.text, [first, second])
        gaps = {example.head_span: "{head}", example.tail_span: "{tail}"}
        words = [gaps.get(span) or example.text[slice(*span)] for span in spans]
        whole = kinds

        def rewrite(pattern: str, *new: str) -> bool:
            nonlocal kinds
            found = [match.span(1) for match in re.finditer(pattern, kinds)]
            for start, end in reversed(found):
                kinds = kinds[:start] + "A" * len(new) + kinds[end:]
                words[start:end] = new
            return bool(found)

        for pattern in _CUTS:
            rewrite(pattern)
        any(map(rewrite, _ENDINGS))
        for pattern, verb in _VERBS:
            rewrite(pattern, verb)
        if kinds == "EVIE" and words[2] == "by":
            rewrite("^E()", "was")
        if kinds.startswith("NV") and words[0].endswith("s"):  # It need not be "doctors" who treat.
            words[0] = "they"
        if kinds == "EADEN":  # "is an E subsidiary"
            kinds, words = "EADNOE", [*words[:3], words[4], "of", words[3]]
        adjectives = {
            n for own in re.finditer("(?<=[DS])J+(?=N)", kinds) for n in range(*own.span())
        }
        kept = [
            _GENERAL.get(word, word)
            for position, word in enumerate(words)
            if position not in adjectives or _TELLING.fullmatch(word)
        ]
        text = re.sub(" (?=[,;:]|['\u2019]s\\b)", "", " ".join(kept))
        text = re.sub(r"\ban? (?=(\w))", lambda m: "an " if m[1] in "aeio" else "a ", text)
        has_name = any(k == "P" and not w.isupper() for k, w in zip(kinds, words, strict=True))
        is_short = len(whole) <= _SHORT and re.search("[VANP]", kinds)
        is_main = re.match(_SUBJECT, whole) and re.match(_PREDICATE, kinds)
        is_odd = re.search("[X9]", kinds) or (has_name and "PO" not in kinds)
        is_plain = (is_short or is_main) and not is_odd and len(kinds) <= _MOST_WORDS
        return cls(f"{text[0].upper()}{text[1:]}.", bool(is_plain))

    def about(self, sentence: Sentence) -> str:
        """The claim of a sentence's head and tail."""
        return self.template.format(head=sentence.head, tail=sentence.tail)
