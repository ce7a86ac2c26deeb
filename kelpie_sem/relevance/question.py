"""What is asked about a prediction. Searches, the engine and the protocols all take it in this one form."""

from dataclasses import dataclass
from enum import StrEnum

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.kg.roles import role_of, touches
from kelpie_sem.relevance.edits import Edit


class Mode(StrEnum):
    """What an edit should do to the answer."""

    NECESSARY = "necessary"
    SUFFICIENT = "sufficient"
    IMPROVE = "improve"
    WORSEN = "worsen"
    ENTAIL = "entail"  # make the ontology entail it

    @property
    def lowers(self) -> bool:
        """Whether the answer should lose first place, and not reach it."""
        return self in (Mode.NECESSARY, Mode.WORSEN)


class Filter(StrEnum):
    """Which known answers are left out of a ranking.

    Under FIXED the rivals are the same before and after an edit: answers known in either graph are left out.
    Under EDITED, the papers' rule, a removed answer becomes a rival.
    """

    FIXED = "fixed"
    EDITED = "edited"


@dataclass(frozen=True)
class Question:
    """Which edit would take the row's answer out of first place, or into it?

    In the sufficient mode, an edit's `added` are facts of the asker. They are to be copied to the `conversions`.
    """

    row: Row
    mode: Mode = Mode.NECESSARY
    filter: Filter = Filter.FIXED
    also_known: frozenset[int] = frozenset()  # answers to leave out of the ranking, besides the graph's
    foil: int | None = None  # the only rival, in a contrastive question
    conversions: tuple[int, ...] = ()

    @property
    def targets(self) -> list[Question]:
        """The questions whose ranks answer this one: itself, or one for each conversion entity."""
        if self.mode is not Mode.SUFFICIENT:
            return [self]
        return [Question(self.row._replace(entity=entity), Mode.IMPROVE, self.filter) for entity in self.conversions]

    def change_for(self, target: Question, edit: Edit, kg: KnowledgeGraph) -> Edit:
        """Return what an edit does to the graph for one of the targets.

        A copy of a to-one relation replaces the facts that its subject had (Rossi et al., 2022).
        """
        if self.mode is not Mode.SUFFICIENT:
            return edit
        copies = tuple(copy_for(target.row.entity, fact, self.row) for fact in edit.added)
        replaced = [
            (s, relation, o)
            for s, relation, _ in copies
            if kg.to_one[role_of(relation)]
            for o in kg.stated.answers(s, role_of(relation)).tolist()
        ]
        return Edit(tuple(fact for fact in dict.fromkeys(replaced) if fact not in copies), copies)


def copy_for(entity: int, fact: Fact, row: Row) -> Fact:
    """Return the fact with the entity in the asker's place, or in the answer's if it is a fact of the answer alone."""
    s, relation, o = fact
    replaced = row.entity if touches(fact, row.entity) else row.answer
    return entity if s == replaced else s, relation, entity if o == replaced else o
