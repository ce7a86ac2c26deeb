"""What a reader should know before an explanation."""

from collections.abc import Iterator

from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.relevance.question import Mode, Question
from kelpie_sem.semantics.reasoner import Reasoner


def remarks(
    reasoner: Reasoner, model: TrainedModel, question: Question, rank: int, uses_classes: bool
) -> Iterator[str]:
    """With a foil, `rank` is against it alone."""
    kg = reasoner.kg
    if model.caveat:
        yield model.caveat
    if not model.is_faithful:
        yield (
            f"Post-training does not reproduce this model (its fidelity is {model.fidelity:.2f}), so no "
            "explanation of it is accepted, and the reasons are the graph's own, unchecked. Check that the graph and "
            "the scoring are those that it was trained with. Or leave out --model, to explain one that is trained here."
        )
    if question.row.fact in kg.stated:
        yield "This triple is already stated in the graph: the model " + (
            "knows it." if model.supposed else "was trained on it."
        )
    if question.foil is not None:
        if (rank == 1) != question.mode.lowers:
            prefers = "prefers" if question.mode.lowers else "does not prefer"
            yield f"The model {prefers} {reasoner.label(kg.entities[question.foil])} to this answer."
    elif rank > 1 and question.mode not in {Mode.IMPROVE, Mode.ENTAIL}:
        yield "The model does not rank this answer first. To learn what would make it so, use --method imagine."
    elif rank == 1 and question.mode is Mode.IMPROVE:
        yield "The model ranks this answer first already, so there is nothing to improve."
    if uses_classes and not reasoner.types:
        yield "The graph has no classes to use, so all entities count as one kind."
    if not question.targets:
        yield "There is no conversion entity: every other entity has this answer, or cannot take it."
