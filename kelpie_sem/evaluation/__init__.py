"""Judging explanations: retraining, minimality, stability, clarity, agreement, LP-DIXIT, and studies."""
