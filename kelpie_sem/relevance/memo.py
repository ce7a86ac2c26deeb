"""Remembering what is worked out many at a time, since a search asks for the same in every round."""

from collections.abc import Callable, Hashable, Iterable, Sequence


class Memo[Key: Hashable, Value]:
    """Once it has more than `most` values, it forgets them all."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._values: dict[Key, Value] = {}

    def of(self, keys: Sequence[Key], work_out: Callable[[list[Key]], Iterable[tuple[Key, Value]]]) -> list[Value]:
        """Return each key's value. `work_out` gets the distinct keys that have none, and may pair them in any order."""
        if len(self._values) > self._most:
            self._values = {}
        values = self._values  # another thread may forget meanwhile
        if missing := [key for key in dict.fromkeys(keys) if key not in values]:
            values.update(work_out(missing))
        return [values[key] for key in keys]
