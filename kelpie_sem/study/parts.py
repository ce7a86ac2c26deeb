"""A sequence that is read a part at a time."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import overload


class Parts[Item](Sequence[Item]):
    """`read` gives a part by its number. All but the last have `size` items, and only the latest read is held."""

    def __init__(
        self, read: Callable[[int], list[Item]], length: int, size: int, left_out: Mapping[str, int] | None
    ) -> None:
        self._read = lru_cache(maxsize=1)(read)
        self._positions = range(length)
        self._size = size
        self.left_out = left_out  # as in `Predictions`

    def __len__(self) -> int:
        return len(self._positions)

    @overload
    def __getitem__(self, index: int) -> Item: ...

    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...

    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        if isinstance(index, slice):
            return [self[position] for position in self._positions[index]]
        number, place = divmod(self._positions[index], self._size)
        return self._read(number)[place]
