"""Records of explanations and evaluations in the evaluation ontology, and SPARQL over them."""
