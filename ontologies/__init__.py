"""The evaluation ontology, its SHACL shapes and the named SPARQL queries, as package data."""
