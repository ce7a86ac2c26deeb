"""Schema, type reasoning, entailment, the semantic score and quotients."""
