"""Small pieces of English that messages and reports share."""

import re
from collections.abc import Sequence

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plural(noun: str) -> str:
    """Return the plural of a noun, or of the head of a phrase such as "body of water"."""
    head, preposition, rest = noun.partition(" of ")
    if re.search(r"(\b[Mm]|[Ww]om)an$", head):
        head = head[:-2] + "en"
    elif re.search("[^aeiou]y$", head):
        head = head[:-1] + "ies"
    elif re.search("(ss|us|x|z|[^o]ch|sh)$", head):
        head += "es"
    elif not head.endswith("s"):
        head += "s"
    return head + preposition + rest


def count(number: int, noun: str) -> str:
    """Return "1 fact" or "1,200 facts"."""
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def some_of(names: Sequence[str], most: int = 8, between: str = ", ") -> str:
    """List the first few names, and count the rest."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return between.join(names[:most]) + rest


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot move the cursor or forge a line."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
