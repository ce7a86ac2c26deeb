"""Rules that the training facts follow, mined on demand for one prediction. Nothing here knows a model."""
