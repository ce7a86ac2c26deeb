"""From a study's design to its steps. A step is keyed by all its inputs, so rows share what they can."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kelpie_sem.evaluation.retraining import retraining_seeds
from kelpie_sem.explain.options import Options
from kelpie_sem.models.saving import DESCRIPTION
from kelpie_sem.study import work
from kelpie_sem.study.design import Design
from kelpie_sem.version import VERSION

SHARD = 25  # predictions

_ENDINGS = {work.train_model: "", work.retrain: "", work.evaluate: ".ttl"}
_WITH_CONTROL = ("retraining", "minimality", "stability")  # these share retrainings, and so a step


@dataclass(frozen=True)
class Step:
    path: Path
    function: Callable[..., None] = field(compare=False)
    needs: tuple[Path, ...] = field(compare=False)
    arguments: dict[str, Any] = field(compare=False)

    def is_done(self) -> bool:
        return self.path.is_file() or (self.path / DESCRIPTION).is_file()


class Plan:
    """`steps` come after those that they need. `rows` gives the record files of each graph/model/method."""

    def __init__(self, design: Design, folder: Path, device: str) -> None:
        self._design, self._folder, self._device = design, folder, device
        self.steps: dict[Path, Step] = {}
        self.rows: dict[str, list[Path]] = {}
        for graph_name, files in design.graphs.items():
            hashes = [sorted(map(_file_hash, files["files"])), _file_hash(files["valid"]), _file_hash(files["test"])]
            graph = files | {"content": [*hashes, files["encoding"]]}
            for model_name, settings in design.models.items():
                trained = self._add(work.train_model, graph, settings=settings | {"seed": design.seed})
                for method_name, options in design.methods.items():
                    row = f"{graph_name}/{model_name}/{method_name}"
                    self.rows[row] = list(self._evaluations(row, graph, trained, self._shards(graph, trained, options)))

    def _shards(self, graph: dict[str, Any], trained: Path, options: dict[str, Any]) -> list[Path]:
        design = self._design
        mode = "improve" if Options(**options).goal == "improve" else "necessary"
        wanted = {"mode": mode, "number": design.predictions, "side": design.side, "seed": design.seed}
        selected = self._add(work.select, graph, trained, settings=wanted)
        shared = {"options": Options(**options).changed, "side": design.side}
        starts = range(0, design.predictions, SHARD)
        return [
            self._add(work.explain, graph, trained, selected, settings=shared | {"shard": [i, i + SHARD]})
            for i in starts
        ]

    def _evaluations(self, row: str, graph: dict[str, Any], trained: Path, shards: list[Path]) -> Iterator[Path]:
        design = self._design
        retraining = [name for name in design.protocols if name in _WITH_CONTROL]
        for protocols in filter(None, [retraining, *([name] for name in design.protocols if name not in retraining)]):
            keys = (
                ["repeats"] if protocols is retraining else ["llm", "llm_url", "prompt"] * (protocols == ["lp-dixit"])
            )
            settings = {
                "row": row,
                "protocols": protocols,
                "evaluator": {key: getattr(design, key) for key in ("seed", *keys)},
            }
            settings |= {"truth": _file_hash(graph["truth"])} if protocols == ["agreement"] else {}
            seeds = retraining_seeds(design.seed, design.seed, design.repeats) if protocols is retraining else []
            controls = [self._add(work.retrain, graph, trained, seed=seed) for seed in seeds]
            yield self._add(work.evaluate, graph, trained, *shards, *controls, settings=settings)

    def _add(self, function: Callable[..., None], graph: dict[str, Any], *needs: Path, **arguments: Any) -> Path:
        inputs = [VERSION, graph["content"], [path.name for path in needs], arguments]
        key = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:24]
        path = self._folder / f"{function.__name__}-{key}{_ENDINGS.get(function, '.json')}"
        self.steps.setdefault(path, Step(path, function, needs, {"graph": graph, "device": self._device, **arguments}))
        return path


def _file_hash(name: str | None) -> str:
    if name is None:
        return ""
    with Path(name).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
