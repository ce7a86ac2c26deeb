"""The files that PyKEEN's `save_to_directory` writes. Telling such a folder, and reading its tables, need no torch."""

import csv
import gzip
from pathlib import Path

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.index import Ids, as_array

PICKLE = "trained_model.pkl"


def read_training_triples(folder: Path) -> tuple[dict[str, int], dict[str, int], Ids]:
    """Return the ids of the entities' labels, those of the relations', and the triples in those ids."""
    try:
        entities = {label: int(number) for number, label in _table(folder, "entity_to_id")}
        relations = {label: int(number) for number, label in _table(folder, "relation_to_id")}
        triples = as_array([int(cell) for cell in row] for row in _table(folder, "numeric_triples"))
    except (OSError, EOFError, ValueError) as error:
        raise KelpieError(f"{folder} lacks PyKEEN's training_triples, or they are damaged: {error}.") from None
    return entities, relations, triples


def _table(folder: Path, name: str) -> list[list[str]]:
    """PyKEEN's own reader of these tables would turn the names NA and 007 into NaN and 7."""
    with gzip.open(folder / "training_triples" / f"{name}.tsv.gz", "rt", encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t"))[1:]
