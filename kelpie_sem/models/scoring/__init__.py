"""What a trained model says: ranks, quality, probabilities and neighbours."""
