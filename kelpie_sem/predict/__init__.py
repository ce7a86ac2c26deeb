"""Asking a model for answers."""
