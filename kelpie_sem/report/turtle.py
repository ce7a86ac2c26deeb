"""Turtle that goes back into the user's graph. What is said about a triple is in comments, and so adds nothing."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from kelpie_sem.curation.learnt import Axiom, LearntRules
from kelpie_sem.curation.suspect import Suspects
from kelpie_sem.kg.terms import Triple, term_node
from kelpie_sem.kg.vocabulary import OWL, RDFS
from kelpie_sem.predict.prediction import Prediction
from kelpie_sem.report import list_sentences, rule_sentences
from kelpie_sem.report.origin import Origin, separated
from kelpie_sem.report.phrases import link
from kelpie_sem.report.reason_sentences import likelihood
from kelpie_sem.semantics.atoms import Property
from kelpie_sem.wording import escaped, printable


def predictions_turtle(found: Sequence[Prediction], origin: Origin) -> Iterator[str]:
    opening = _comments(*list_sentences.about_predictions(found))
    return _document(itertools.chain([opening], map(_prediction, found)), origin)


def _prediction(each: Prediction) -> str:
    """What the ontology rules out, or has an unknown term, is only mentioned."""
    is_fit = each.entailment is not None and each.entailment.status != "contradicted"
    heading = link(each.triple, each.label) + (likelihood(each.probability) if is_fit else "; left out")
    remarks = dict.fromkeys([list_sentences.remark(each), each.note or ""])
    about = _comments(heading, *remarks, *(f"because {why}" for why in list_sentences.why(each)))
    return about + (statement(each.triple) if is_fit else "")


def suspects_turtle(suspects: Suspects, origin: Origin) -> Iterator[str]:
    blocks = [_comments(*list_sentences.about_suspects(suspects))]
    for each in suspects:
        heading = link(each.triple, each.label) + likelihood(each.probability)
        about = _comments(heading, *list_sentences.doubts(each), list_sentences.replacement(each))
        blocks.append(about + statement(each.triple))
    return _document(blocks, origin)


def axioms_turtle(found: LearntRules, origin: Origin) -> Iterator[str]:
    blocks = [f"@prefix owl: <{OWL}> .\n@prefix rdfs: <{RDFS}> .\n"]
    if not found.axioms:
        blocks.append(_comments("No rule that nearly always holds is lacking from the ontology."))
    blocks += [_comments(*_about(axiom, found)) + _in_owl(axiom) for axiom in found.axioms]
    return _document(blocks, origin)


def statement(triple: Triple) -> str:
    return " ".join(str(term_node(term)) for term in triple) + " .\n"


def _about(axiom: Axiom, found: LearntRules) -> Iterator[str]:
    yield axiom.rule
    yield rule_sentences.support(axiom)
    if axiom.leaves_owl_dl:
        yield "It leaves OWL 2 DL, in which no chain may imply a functional, irreflexive or disjoint property."
    yield from (f"Exception: it would give {link(triple, found.label)}" for triple in axiom.exceptions)
    if rest := axiom.exception_count - len(axiom.exceptions):
        yield f"And {rest:,} more exceptions."


def _in_owl(axiom: Axiom) -> str:
    head, chain = Property(axiom.relation), axiom.chain
    if chain == (head.inverse,):
        return f"{_expression(head)} a owl:SymmetricProperty .\n"
    if chain == (head, head):
        return f"{_expression(head)} a owl:TransitiveProperty .\n"
    if len(chain) > 1:
        return f"{_expression(head)} owl:propertyChainAxiom ( {' '.join(map(_expression, chain))} ) .\n"
    (body,) = chain
    return f"{term_node(body.iri)} rdfs:subPropertyOf {_expression(head.inverse if body.inverted else head)} .\n"


def _expression(prop: Property) -> str:
    return f"[ owl:inverseOf {term_node(prop.iri)} ]" if prop.inverted else str(term_node(prop.iri))


def _comments(*lines: str) -> str:
    return "".join(f"# {printable(text)}\n" for text in lines if text)


def _document(blocks: Iterable[str], origin: Origin) -> Iterator[str]:
    yield origin.turtle("")
    yield from separated("\n", map(escaped, filter(None, blocks)))
