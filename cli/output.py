"""Writing a result to standard output or to a file."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from typer import Option

import kelpie_sem
from kelpie_sem import KelpieError
from kelpie_sem.progress import silence
from kelpie_sem.storage import check_creatable, real, reserved, write_atomically

# What stands before the signature in each format.
_OPENING = r'(?:# |<!DOCTYPE html>\n<!-- |<\?xml[^>]*>\n<!-- |\{\s*(?:"format": \d+,\s*)?"generator": ")?'


@dataclass
class Output:
    """Where a command's result goes. While the command runs, that file cannot be read as an input."""

    path: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the result here.")] = None

    def __enter__(self) -> Self:
        self._stack = ExitStack()
        if str(self.path) == "-":
            self.path = None
        if self.path:
            self._stack.enter_context(reserved(self.path))
        return self

    def __exit__(self, *_error: object) -> None:
        self._stack.close()

    def claim(self, command: str) -> None:
        """Refuse, before the work, a place that holds anything but an earlier result of this command."""
        self._command = command
        if self.path is None:
            if sys.stdout is None:
                raise KelpieError("Standard output is closed, so there is nowhere to write the result.")
            return
        if self._is_a_stream(self.path):
            return
        place = real(self.path)
        if place.is_dir():
            raise KelpieError(f"{self.path} is a folder. Give -o the name of a file.")
        if not place.exists():
            check_creatable(place)
            return
        with place.open("rb") as file:
            start = file.read(200).decode(errors="replace")
        if start and not re.match(_OPENING + rf'kelpie-sem \d[\w.]* {command}(\n|"| -->)', start):
            if place.suffix.lower() == ".csv":
                raise KelpieError(
                    f"{self.path} exists, and may hold a review, so it is left as it is. Choose another name, or "
                    "remove it yourself."
                )
            raise KelpieError(
                f"{self.path} exists, and is not an earlier result of kelpie-sem {command}. It is left as it "
                "is: choose another name, or remove it yourself."
            )

    def write(self, form: str, result: Any, **origin: Any) -> None:
        """A long list is worked out while it is written. Only a whole result replaces a file."""
        pieces = _encoded(kelpie_sem.render_pieces(self._command, form, result, **origin))
        try:
            if self.path is None:
                with silence() if sys.stdout.isatty() else nullcontext():  # a bar would write over the result
                    _write_to_standard_output(pieces)
            elif self._is_a_stream(self.path):
                with self.path.open("wb") as stream:
                    stream.writelines(pieces)
            else:
                self._write_to_file(real(self.path), pieces)
        except OSError as error:
            raise KelpieError(f"Cannot write {self.path or 'to standard output'}: {error.strerror}.") from None

    def _write_to_file(self, path: Path, pieces: Iterator[bytes]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=path.parent) as nameless:  # so a killed run leaves nothing behind
            nameless.writelines(pieces)
            nameless.seek(0)
            self.claim(self._command)  # the work may have taken long
            write_atomically(path, nameless)

    @staticmethod
    def _is_a_stream(path: Path) -> bool:
        """Tell a device or a pipe."""
        return any(place.exists() and not place.is_file() and not place.is_dir() for place in (path, real(path)))


def _encoded(pieces: Iterator[str]) -> Iterator[bytes]:
    """The document ends with a line end."""
    last = ""
    for last in filter(None, pieces):
        yield last.encode(errors="backslashreplace")
    if not last.endswith("\n"):
        yield b"\n"


def _write_to_standard_output(pieces: Iterator[bytes]) -> None:
    try:
        for piece in pieces:
            unwritten = memoryview(piece)
            while unwritten:  # an unbuffered stream may take only a part, and reports why on the next write
                unwritten = unwritten[sys.stdout.buffer.write(unwritten) :]
            sys.stdout.buffer.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try the rest again at exit
        raise
