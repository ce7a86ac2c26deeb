"""The embedding models: one file a model."""
