"""The estimator that trains mimics."""
