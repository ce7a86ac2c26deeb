"""The arithmetic of roles and of the ends of a fact.

A *role* is a relation with a direction: 2r asks for the objects of relation r, and 2r + 1, its reciprocal, for the
subjects. Each function of a role also takes an array of them.
"""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from kelpie_sem.errors import member_of

ENDS = [0, 2]  # the columns of an array of facts that hold entities


class Side(StrEnum):
    """The end of a triple that is predicted."""

    OBJECT = "object"
    SUBJECT = "subject"

    @classmethod
    def of(cls, role: int) -> Side:
        return cls.SUBJECT if is_reciprocal(role) else cls.OBJECT


def asks_for_subject(side: str) -> bool:
    return member_of(Side, "side", side) is Side.SUBJECT


def role_of[Roles: Any](relation: Roles, reciprocal: bool = False) -> Roles:
    return relation * 2 + reciprocal


def relation_of[Roles: Any](role: Roles) -> Roles:
    return role // 2


def reciprocal[Roles: Any](role: Roles) -> Roles:
    """Return the role that reads the same relation the other way."""
    return role ^ 1


def is_reciprocal(role: Any) -> Any:
    return role % 2 == 1


def ends[Term](fact: Sequence[Term]) -> tuple[Term, Term]:
    """Return the subject and the object."""
    return fact[0], fact[2]


def touches[Term](fact: Sequence[Term], entity: Term) -> bool:
    return entity in ends(fact)


def other_end[Term](fact: Sequence[Term], end: Term) -> Term:
    return fact[2] if fact[0] == end else fact[0]
