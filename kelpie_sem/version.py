"""The release number, and how results are signed with it."""

VERSION = "0.2.0"
TRAINING_VERSION = "0.2.0"  # the last release that changed what training gives; models made since then are reused


def signature(command: str) -> str:
    """Return the words that open each result of ours. Only a file that has them is ever overwritten."""
    return f"kelpie-sem {VERSION} {command}"
