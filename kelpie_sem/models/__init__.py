"""Embedding models: one file a model, with training, ranking and saving."""
