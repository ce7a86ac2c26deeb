"""Post-training: the one engine that every counterfactual method shares."""
