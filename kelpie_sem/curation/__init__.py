"""Judging a graph and a model as a whole: the facts that may be wrong, and the rules that were learnt."""
