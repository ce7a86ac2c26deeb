"""Literals as values: 1 and 1.0 are one number, and "1" is none."""

import math
import re
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from kelpie_sem.kg.statements import Value
from kelpie_sem.kg.vocabulary import OWL, RDF, RDFS, XSD

ANY_LITERAL = RDFS + "Literal"

_NUMBER, _STRING, _TIME = XSD + "decimal", XSD + "string", XSD + "dateTime"
_DECIMAL = re.compile(r"([+-]?)(?=\.?\d)0*(\d*)(?:\.(\d*?)0*)?")
_INTEGERS = {
    XSD + "integer": (-math.inf, math.inf),
    XSD + "nonNegativeInteger": (0, math.inf),
    XSD + "positiveInteger": (1, math.inf),
    XSD + "nonPositiveInteger": (-math.inf, 0),
    XSD + "negativeInteger": (-math.inf, -1),
    **{XSD + name: (-(2**bits), 2**bits - 1) for name, bits in {"byte": 7, "short": 15, "int": 31, "long": 63}.items()},
    **{
        XSD + f"unsigned{name}": (0, 2**bits - 1)
        for name, bits in {"Byte": 8, "Short": 16, "Int": 32, "Long": 64}.items()
    },
}
_WIDER = {OWL + "real": _NUMBER, OWL + "rational": _NUMBER, RDF + "PlainLiteral": _STRING}
_SPACES = {_NUMBER, _STRING, _TIME, *(XSD + name for name in ("double", "float", "boolean", "anyURI"))}  # disjoint


class Datum(NamedTuple):
    """Two literals have one value just if they give the same datum."""

    space: str  # a datatype, or a language tag after "@"
    text: str

    @classmethod
    def of(cls, value: Value) -> Datum:
        if value.language:
            return cls("@" + value.language.lower(), value.text)
        datatype = value.datatype or _STRING
        try:
            return cls(*_canonical(datatype, value.text))
        except ValueError, OverflowError:
            return cls(f"an ill-formed {datatype}", value.text)

    @property
    def written(self) -> str:
        return f'"{self.text}"' + (self.space if self.space.startswith("@") else "")

    def is_of(self, datatype: str) -> bool | None:
        """Tell whether the value is in the datatype. None if OWL does not say, as for dates and users' datatypes."""
        is_tagged = self.space.startswith("@")
        if datatype in {ANY_LITERAL, self.space} or _WIDER.get(datatype) == self.space:
            return True
        if datatype in {RDF + "langString", RDF + "PlainLiteral"} and is_tagged:
            return True
        if datatype in _INTEGERS and self.space == _NUMBER:
            least, most = _INTEGERS[datatype]
            return "." not in self.text and least <= Decimal(self.text) <= most
        is_known = datatype in _SPACES or datatype in _INTEGERS or datatype in _WIDER
        return False if is_known and (is_tagged or self.space in _SPACES) else None


Node = str | Datum  # an individual, by its name or blank node, or a value


def is_datatype(term: str) -> bool:
    return term.startswith(XSD) or term in {*_WIDER, ANY_LITERAL, RDF + "langString"}


def _canonical(datatype: str, text: str) -> tuple[str, str]:
    if datatype == _NUMBER or datatype in _INTEGERS:
        if not (match := _DECIMAL.fullmatch(text.strip())):
            raise ValueError(text)
        sign, whole, fraction = match.groups()
        digits = (whole or "0") + (f".{fraction}" if fraction else "")
        return _NUMBER, "-" + digits if sign == "-" and digits != "0" else digits
    if datatype == XSD + "double":
        return datatype, repr(float(text))
    if datatype == XSD + "float":
        with np.errstate(over="ignore"):
            return datatype, str(np.float32(text))
    if datatype == XSD + "boolean":
        return datatype, {"1": "true", "0": "false"}.get(text.strip(), text.strip())
    if datatype in {_TIME, XSD + "dateTimeStamp"}:
        time = datetime.fromisoformat(text.strip())
        return _TIME, (time.astimezone(UTC) if time.tzinfo else time).isoformat()
    return datatype, text
