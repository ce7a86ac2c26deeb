"""From facts to weights."""
