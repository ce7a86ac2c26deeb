"""Writing a result to standard output or to a file."""

import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from kelpie_sem import KelpieError
from kelpie_sem.storage import check_creatable, write_atomically
from kelpie_sem.version import signature

if TYPE_CHECKING:
    from kelpie_sem import Records

_OPENING = r'(?:# |<!DOCTYPE html>\n<!-- |<\?xml[^>]*>\n<!-- |\{\s*(?:"format": \d+,\s*)?"generator": ")?'


class Output:
    """Where a command's result goes. Made before the work, so that a refusal comes first.

    An existing file is replaced only if it is empty or is an earlier result of the same command.
    """

    def __init__(self, command: str, path: Path | None) -> None:
        self._command, self._path = command, None if str(path) == "-" else path
        self._check()

    def text(self, body: str) -> None:
        self.write(f"{signature(self._command)}\n{body}")

    def records(self, records: "Records", form: str) -> None:
        if form == "turtle":
            self.write(f"# {signature(self._command)}\n{records.turtle()}")
        else:  # a key that the context does not define is no part of the RDF
            context = {"format": None, "generator": None}
            ours = json.dumps({"format": 1, "generator": signature(self._command), "@context": context})[:-1]
            self.write(f'{ours}, "@graph": {records.json_ld()}}}')

    def write(self, document: str) -> None:
        content = (document if document.endswith("\n") else document + "\n").encode(errors="backslashreplace")
        if self._path is None:
            sys.stdout.buffer.write(content)
            sys.stdout.buffer.flush()
            return
        self._check()
        try:
            if self._path.exists() and not self._path.is_file():  # a device or a pipe
                self._path.write_bytes(content)
            else:
                self._path.resolve().parent.mkdir(parents=True, exist_ok=True)
                write_atomically(self._path, content)
        except OSError as error:
            raise KelpieError(f"Cannot write {self._path}: {error.strerror}.") from None

    def _check(self) -> None:
        if (path := self._path) is None:
            return
        if path.is_dir():
            raise KelpieError(f"{path} is a folder. Give -o the name of a file.")
        if not path.exists():
            check_creatable(path)
        elif path.is_file():
            with path.open("rb") as file:
                start = file.read(200).decode(errors="replace")
            ours = _OPENING + rf'kelpie-sem \d[\w.]* {self._command}(\n|"| -->)'
            if start and not re.match(ours, start):
                raise KelpieError(
                    f"{path} exists, and is not an earlier result of kelpie-sem {self._command}. It is left as it "
                    "is: choose another name, or remove it yourself."
                )
