"""The release number, and how results are signed with it."""

VERSION = "0.1.0"


def signature(command: str) -> str:
    """Return the words that open each result of ours. Only a file that has them is ever overwritten."""
    return f"kelpie-sem {VERSION} {command}"
