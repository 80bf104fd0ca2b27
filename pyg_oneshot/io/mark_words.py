"""The cell values that say whether a row holds, in lower case."""

import re

YES = {"yes", "y", "true", "t", "1", "1.0", "+1", "x", "ok", "right", "correct", "valid", "pos"}
YES |= {"accept", "accepted", "approved", "confirmed", "verified", "validated", "affirmed"}
YES |= {"supports", "supported", "positive", "good", "keep", *"✓✔✅☑👍"}
YES |= {"wahr", "vrai", "verdadero", "vero"}  # as spreadsheets in other languages save TRUE
NO = {"no", "n", "false", "f", "0", "0.0", "-1", "-1.0", "wrong", "incorrect", "invalid", "neg"}
NO |= {"reject", "rejected", "denied", "refuted", "refutes", "disproved", "disproven", "negated"}
NO |= {"declined", "dismissed", "discarded", "retracted", "negative", "bad", *"✗✘❌✕✖☒👎"}
NO |= {"falsch", "faux", "falso"}
UNDECIDED = {"", "-", "?", "skip", "skipped", "unsure", "maybe", "unknown", "pending"}
MISSING = {"", "na", "n/a", "nan", "null", "none", r"\n"}

# Words that judge a row under any column name.
JUDGMENTS = {"accept", "accepted", "reject", "rejected", "correct", "incorrect", "wrong", "refuted"}
# Words that often describe something else, such as a drug's approval or a review's sentiment.
_DESCRIPTIVE = {"approved", "ok", "right", "good", "bad", "pos", "neg", "positive", "negative"}
_DESCRIPTIVE |= {"supports", "supported", "keep"}
_DECISIVE = {text for text in YES | NO if not re.fullmatch(r"[a-z]|[-+.\d]+", text)} - _DESCRIPTIVE
_DECISIVE |= {"absent", "contradicted", "debunked", "disputed", "erroneous"}
_NEGATIVE_PREFIX = re.compile(r"^(not[ _-]?|un|dis)")

# A spreadsheet's error value, such as #REF! or #N/A.
ERROR_VALUE = re.compile(r"#[\w/]+[!?]|#n/[av]|err:\d+")


def is_verdict_like(text: str) -> bool:
    """Return whether `text` opens with a verdict, as `rejected (old)` and `not approved` do."""
    if text in _DECISIVE or re.split(r"\s*[(:,;]| - ", text)[0] in _DECISIVE:
        return True
    stem = _NEGATIVE_PREFIX.sub("", text)
    return stem != text and (stem in _DECISIVE or stem == "approved")
