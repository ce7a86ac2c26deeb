"""Small pieces of English that messages and reports share."""

import re
from collections.abc import Sequence

# Controls, line separators, marks that turn the direction of text, and what XML or UTF-8 cannot hold.
_UNSAFE = "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff"
_IN_A_LINE = re.compile(f"[{_UNSAFE}\t\n\r]")
_IN_A_DOCUMENT = re.compile(f"[{_UNSAFE}]")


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


def with_article(noun: str) -> str:
    return f"an {noun}" if re.match(r"\W?([aeio]|u(?!ni|s[eu]))", noun, re.IGNORECASE) else f"a {noun}"


def count(number: int, noun: str) -> str:
    """Return "1 fact" or "1,200 facts"."""
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def some_of(names: Sequence[str], most: int = 8, between: str = ", ") -> str:
    """List the first few names, and count the rest."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return between.join(names[:most]) + rest


def listed(names: Sequence[str]) -> str:
    """Return "A", "A and B" or "A, B and C"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot move the cursor or forge a line."""
    return _IN_A_LINE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def escaped(document: str) -> str:
    """Write the same characters, but for tabs and line ends, as the escapes that JSON and Turtle read back."""
    return _IN_A_DOCUMENT.sub(lambda match: f"\\u{ord(match[0]):04X}", document)
