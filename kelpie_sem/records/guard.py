"""Refusing a query that is wrong, or that would reach beyond the store."""

import itertools
import re
from collections.abc import Callable

from kelpie_sem.errors import KelpieError

MAX_NESTING = 100  # of brackets in a query
MAX_LENGTH = 100_000  # characters of a query

_UPDATE = re.compile(
    r"(?:\s|#.*|(?:prefix|base)\b[^>]*>)*+(insert|delete|load|clear|create|drop|copy|move|add|with)\b", re.I
)
_ESCAPED_ASCII = re.compile(r"\\(?:u|U0000)00([4-7][0-9a-f])", re.I)
_NO_KEYWORD = re.compile(r'<[^<>\s]*>|"(?:[^"\\]|\\.)*"|\'(?:[^\'\\]|\\.)*\'|#.*|[?$:]\w+')


def check_query(sparql: str, syntax_error_in: Callable[[str], str | None]) -> None:
    """The keywords SERVICE and FROM are misspelt, and the result is given to the real parser.

    In a string, an IRI or a name that changes nothing; as a keyword, it fails to parse. So no spelling slips through.
    """
    if match := _UPDATE.match(sparql):
        raise KelpieError(
            f"{match[1].upper()} is refused: records are read-only. Use SELECT, ASK, CONSTRUCT or DESCRIBE."
        )
    depths = itertools.accumulate((char in "({[") - (char in ")}]") for char in sparql)
    if len(sparql) > MAX_LENGTH or max(depths, default=0) > MAX_NESTING:
        raise KelpieError(f"A query may have {MAX_LENGTH:,} characters and {MAX_NESTING} levels of brackets.")
    letters = _ESCAPED_ASCII.sub(_letter, sparql)
    error = syntax_error_in(re.sub("(?i)(?<=serv)i(?=ce)|(?<=fr)o(?=m)", "q", letters))
    if error is None:
        return
    if keyword := re.search(r"(?i)\b(service|from)\b", _NO_KEYWORD.sub(" ", letters)):
        raise KelpieError(f"{keyword[1].upper()} is refused: a query sees only the files given, and the ontology.")
    reason = re.sub(r"^error at (\d+):(\d+):", r"at line \1, column \2:", " ".join(error.split()))
    raise KelpieError(f"SPARQL error {reason[:200]}")


def _letter(escape: re.Match[str]) -> str:
    letter = chr(int(escape[1], 16))
    return letter if letter.isalpha() else escape[0]
