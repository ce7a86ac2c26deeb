"""Reasons: what an answer is based on. Rules propose them, and the Relevance Engine chooses."""
