"""Which column names say whether a row holds, and what their values mean."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from enum import IntEnum
from typing import NamedTuple

from pyg_oneshot.io.headers import is_default_name, split_name
from pyg_oneshot.io.mark_words import (
    ERROR_VALUE,
    JUDGMENTS,
    MISSING,
    NO,
    UNDECIDED,
    YES,
    is_verdict_like,
)

_KNOWN = YES | NO | UNDECIDED | MISSING | {"+"}
# A sample with more distinct unknown values than this is free text, and is not scanned further.
_MAX_CATEGORIES = 20
_NOT_ITEM = re.compile(r"""(^|[|,;\['"])\s*(not|hp:0040285)\s*($|[|,;\]'"])""")
_NOT_PREFIX = re.compile(
    r"""(^|[|,;\['"/(\s])(not|negated)($|[|,;\]'"/)]|"""
    r"[\s_:-](?!specified|applicable|available|known|reported|provided|stated))"
)
# HP:0040285 is the Human Phenotype Ontology's frequency "Excluded".
_ZERO_FREQUENCY = re.compile(
    r"0+([.,]0+)?\s*(%|(/|of|out of)\s*[1-9]\d*)?(\s*\(.*\))?|.*hp[:_]0040285\b.*"
    r"|(excluded|never|absent)(\s*\(.*\))?"
)


class Meaning(IntEnum):
    """What a cell says about its row. The largest value among a row's cells decides."""

    NEUTRAL = 0
    TRUE = 1
    UNDECIDED = 2
    FALSE = 3
    AMBIGUOUS = 4  # a "no" in a column that may be about something else
    UNKNOWN = 5


Meanings = dict[str, Meaning]
Classifier = Callable[[set[str]], Meanings]


def _classify_verdicts(values: set[str]) -> Meanings:
    meanings = dict.fromkeys(values - MISSING, Meaning.UNKNOWN)
    meanings |= dict.fromkeys(values & UNDECIDED - MISSING, Meaning.UNDECIDED)
    meanings |= dict.fromkeys(values & YES, Meaning.TRUE)
    meanings |= dict.fromkeys(values & NO, Meaning.FALSE)
    if "+" in values:
        meanings |= {"+": Meaning.TRUE, "-": Meaning.FALSE}
    if "x" in values and len(values & YES) > 1:  # Beside a tick, x may be a cross.
        meanings["x"] = Meaning.UNKNOWN
    return meanings


def _classify_negations(values: set[str]) -> Meanings:
    # Only a plain yes or no answers the column's name: "rejected" is a denial under any name.
    denials = {"not", "negated", "negation", "negative", "neg", "wrong", "incorrect", "invalid"}
    denials |= {"reject", "rejected", "refuted", "retracted", "absent", "excluded"}
    affirmations = {"-", "affirmed", "positive", "pos", "correct", "accept", "accepted"}
    inverse = {Meaning.TRUE: Meaning.FALSE, Meaning.FALSE: Meaning.NEUTRAL}
    answers = _classify_verdicts(values - denials - affirmations)
    meanings = {value: inverse.get(meaning, meaning) for value, meaning in answers.items()}
    return meanings | dict.fromkeys(values & denials, Meaning.FALSE)


def _classify_flags(values: set[str]) -> Meanings:
    return dict.fromkeys(values & NO, Meaning.AMBIGUOUS)


def _deny_matches(find: Callable[[str], object]) -> Classifier:
    def classify(values: set[str]) -> Meanings:
        meanings = dict.fromkeys(filter(find, values), Meaning.FALSE)
        return meanings | dict.fromkeys(filter(ERROR_VALUE.fullmatch, values), Meaning.UNKNOWN)

    return classify


def _is_not_numeric(values: set[str]) -> bool:
    """Return False for counts, scores and dates, as under `wrong` or `accepted`."""
    unknown = values - _KNOWN
    has_number = [re.search(r"\d", v) and not ERROR_VALUE.fullmatch(v) for v in unknown]
    return not unknown or not all(has_number) or any(map(is_verdict_like, values))


def _has_only_answers(values: set[str]) -> bool:
    return values <= _KNOWN


def _has_verdicts(values: set[str]) -> bool:
    """Return whether a column that may describe anything, such as `status`, judges its rows."""
    unknown = values - _KNOWN
    if not unknown:
        return bool(values & (YES | NO | {"+"}))
    if all(map(ERROR_VALUE.fullmatch, unknown)):
        return True
    if len(unknown) <= 4 * sum(map(is_verdict_like, values)):
        return True
    are_few = len(unknown) <= _MAX_CATEGORIES
    return are_few and any(get_close_matches(value, ["rejected"], cutoff=0.76) for value in unknown)


def _has_unnamed_verdicts(values: set[str]) -> bool:
    """Return False too for a constant such as 0, which is more likely padding or a category."""
    return _has_verdicts(values) and bool(values & YES or values & NO - {"0", "0.0", "f", "n"})


class Rule(NamedTuple):
    """How to read the columns of some names."""

    name: str  # a regular expression for the column's name, as `_normalize_name` returns it
    classify: Classifier
    applies: Callable[[set[str]], bool] | None = None  # a test of the column's distinct values

    @property
    def is_verdict(self) -> bool:
        """Whether a blank cell means that the row has not been judged."""
        return self.classify is _classify_verdicts


_ASSESSOR = (
    "((review(er)?|curat(or|ion)|validation|verification|approval|annotat(or|ion)|human|expert"
    "|manual|final|gold|ground|true|edge|fact|relation|triple|claim|statement|assertion) )?"
)
# The first rule whose name matches is used.
_RULES = (
    Rule(f"{_ASSESSOR}verdict", _classify_verdicts),
    Rule("negated|negation|not", _classify_negations),
    Rule("correct|valid|true|accept(ed)?|keep|ok|holds", _classify_verdicts, _is_not_numeric),
    Rule("wrong|incorrect|rejected", _classify_negations, _is_not_numeric),
    Rule(
        "neg(ative)?|false|invalid|refuted|retracted|absent|excluded|negat(ed|ion) .*|.* negated",
        _classify_negations,
        _has_verdicts,
    ),
    Rule(
        f"{_ASSESSOR}(status|label|truth( value)?|decision|judge?ment|review|validity|correctness)"
        "|verdict .*|gold|exists",
        _classify_verdicts,
        _has_verdicts,
    ),
    Rule(
        "(hpo |phenotype )?freq(uency)?( .*)?|has (percentage|quotient)|prevalence|penetrance",
        _deny_matches(_ZERO_FREQUENCY.fullmatch),
    ),
    Rule("(.* )?(qualifier|modifier)s?", _deny_matches(_NOT_PREFIX.search)),
    Rule(
        f"{_ASSESSOR}(result|outcome|state|answer|class|y|target|polarity|assertion|annotation)"
        "|verified|validated|confirmed|approved|checked|present|(correct|valid|true|accepted) .*",
        _classify_flags,
        _has_only_answers,
    ),
)
_ANY_NAME = Rule(".*", _classify_flags, lambda values: len(values - _KNOWN) <= _MAX_CATEGORIES)
_UNNAMED_VERDICT = Rule("", _classify_verdicts, _has_unnamed_verdicts)
_UNNAMED_FLAG = Rule("", _classify_flags, lambda values: values <= _KNOWN and bool(values & YES))
_UNNAMED_NOT = Rule(
    "", lambda values: dict.fromkeys(filter(_NOT_ITEM.search, values), Meaning.FALSE)
)
# The relation NOT is a label, while NOT|enables negates the relation enables.
_NOT_IN_RELATION = Rule(
    "", lambda values: {v: Meaning.FALSE for v in values if "|" in v and "not" in v.split("|")}
)


def select_rules(name: str, sample: set[str], *, is_only_extra: bool) -> list[Rule]:
    """Return the rules that may apply to a column other than the head, relation and tail.

    Args:
        name: The column's name, or an empty string.
        sample: The distinct values in its first rows.
        is_only_extra: Whether the table has no other such column.
    """
    is_categorical = len(sample - _KNOWN) <= _MAX_CATEGORIES
    if is_default_name(name):
        rule = _UNNAMED_VERDICT if is_only_extra else _UNNAMED_FLAG
        return [_UNNAMED_NOT, rule] if is_categorical else [_UNNAMED_NOT]
    named_rule = _find_rule(name)
    if named_rule and (named_rule.applies is not _has_only_answers or sample <= _KNOWN):
        if named_rule.applies is _has_verdicts and not (is_categorical or _has_verdicts(sample)):
            return []
        return [named_rule]
    has_few_other_values = len(sample - _KNOWN) <= 2 * len(sample & _KNOWN)
    return [_ANY_NAME] if sample & JUDGMENTS and has_few_other_values else []


def select_relation_rules(name: str) -> list[Rule]:
    """Return the rules for a relation column, which in a GAF file is a list of qualifiers."""
    may_be_list = is_default_name(name) or is_mark_name(name)
    return [_NOT_IN_RELATION] if may_be_list else []


def is_mark_name(name: str) -> bool:
    """Return whether a column of this name may say whether a row holds."""
    return _find_rule(name) is not None


def _find_rule(name: str) -> Rule | None:
    normalized = _normalize_name(name)
    return next((rule for rule in _RULES if re.fullmatch(rule.name, normalized)), None)


def _normalize_name(name: str) -> str:
    """Return `negated` for `isNegated`, `r.negated`, `negated:boolean` and `Negated? (y/n)`."""
    bare = re.sub(r"^(r|e|rel|edge)\.|\s*(:|[(\[]|\by/n\b).*", "", name[:200], flags=re.IGNORECASE)
    return " ".join(split_name(bare)).removeprefix("is ")
