"""The ontology-aware models of d'Amato, Quatraro and Fanizzi (2021): classes are entities, rdf:type is a
relation, axioms enter the loss, and negatives are chosen by reasoning.
"""

from kelpie_sem.models.architectures.transe import TransE
from kelpie_sem.models.architectures.transr import TransR
from kelpie_sem.models.guidance import AxiomWeights


class TransOWL(TransE):
    """TransE, also trained on what inverse and equivalent properties and equivalent classes derive."""

    axiom_weights = AxiomWeights(derived_fact=1, derived_type=1, subclass_margin=1)


class TransROWL(TransR):
    """TransR, also trained on what inverse and equivalent properties and equivalent classes derive."""

    axiom_weights = AxiomWeights(derived_fact=1, derived_type=0.1, subclass_margin=0.01)


class TransROWLR(TransR):
    """TransR, with penalties that draw together what the axioms equate or put one under the other."""

    axiom_weights = AxiomWeights(closeness=0.1)
