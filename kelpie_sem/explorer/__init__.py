"""The local server, on which a person asks "why?" and "what if?"."""
