"""From a study's design to its steps. A step is keyed by all its inputs, so rows share what they can."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from kelpie_sem.cache import digest
from kelpie_sem.evaluation.evaluator import RETRAINING_PROTOCOLS
from kelpie_sem.evaluation.repeats import retraining_seeds
from kelpie_sem.explain.options import Options
from kelpie_sem.kg.readers.imports import importable
from kelpie_sem.relevance.question import Mode
from kelpie_sem.storage import file_hash
from kelpie_sem.study import work
from kelpie_sem.study.design import Design, GraphFiles
from kelpie_sem.study.steps import Step, is_whole
from kelpie_sem.version import VERSION

SHARD = 25  # predictions

_ENDINGS = {work.train_model: "", work.retrain: "", work.select: ".json", work.explain: ".json", work.evaluate: ".ttl"}
_OF_TRAINING = {work.train_model, work.retrain, work.select}
_FIRST_RELEASE = "0.1.0"  # it keys those steps for good, so that a study's results stay about the same models


class Plan:
    """`steps` come after those that they need. `rows` gives the record files of each graph/model/method."""

    def __init__(self, design: Design, folder: Path, device: str) -> None:
        self._design = design
        self._folder = folder
        self._contents: dict[work.Site, list[Any]] = {}
        self.steps: dict[Path, Step] = {}
        self.rows: dict[str, list[Path]] = {}
        for graph_name, graph in design.graphs.items():
            content = _content(graph)
            site = work.Site(
                tuple(graph.files), graph.valid, graph.test, graph.truth, graph.reading, digest(content), device
            )
            self._contents[site] = content
            for model_name, settings in design.models.items():
                trained = self._add(work.train_model, site, settings=settings | {"seed": design.seed})
                for method_name, options in design.methods.items():
                    row = f"{graph_name}/{model_name}/{method_name}"
                    self.rows[row] = list(self._evaluations(row, site, trained, self._shards(site, trained, options)))

    def missing(self) -> list[Step]:
        """Return the steps that are absent or damaged, and those that rest on one which may come out otherwise."""
        missing = []
        unsettled: set[Path] = set()
        for path, step in self.steps.items():
            is_stale = not unsettled.isdisjoint(step.needs)
            if is_stale or not is_whole(path):
                missing.append(step)
                if is_stale or _depends_on_the_clock(step):
                    unsettled.add(path)
        return missing

    def _shards(self, site: work.Site, trained: Path, options: Options) -> list[Path]:
        design = self._design
        mode = Mode.IMPROVE if options.chosen_mode is Mode.IMPROVE else Mode.NECESSARY
        wanted = {"mode": mode, "number": design.predictions, "side": design.side, "seed": design.seed}
        selected = self._add(work.select, site, trained, settings=wanted)
        shared = {"options": options.changed, "side": design.side, "code": options.own_code or ""}
        return [
            self._add(work.explain, site, trained, selected, settings=shared | {"shard": [start, start + SHARD]})
            for start in range(0, design.predictions, SHARD)
        ]

    def _evaluations(self, row: str, site: work.Site, trained: Path, shards: list[Path]) -> Iterator[Path]:
        """The protocols that retrain share a step, and so their retrainings. Each other one has its own."""
        design = self._design

        def add(protocols: list[str], keys: list[str], controls: list[Path], **more: str) -> Path:
            evaluator = {key: getattr(design, key) for key in ("seed", *keys)}
            settings = {"row": row, "protocols": protocols, "evaluator": evaluator, **more}
            settings["judge"] = design.judged[row.rpartition("/")[2]]
            return self._add(work.evaluate, site, trained, *shards, *controls, settings=settings)

        if retraining := [name for name in design.protocols if name in RETRAINING_PROTOCOLS]:
            seeds = retraining_seeds(design.seed, design.seed, design.repeats)
            yield add(retraining, ["repeats"], [self._add(work.retrain, site, trained, seed=seed) for seed in seeds])
        for name in design.protocols:
            if name == "lp-dixit":
                yield add([name], ["llm", "llm_url", "prompt"], [])
            elif name == "agreement":
                yield add([name], [], [], truth=_file_hash(site.truth))
            elif name not in retraining:
                yield add([name], [], [])

    def _add(self, function: Callable[..., None], site: work.Site, *needs: Path, **arguments: Any) -> Path:
        version = _FIRST_RELEASE if function in _OF_TRAINING else VERSION
        key = digest([version, self._contents[site], [path.name for path in needs], arguments])[:24]
        path = self._folder / f"{function.__name__}-{key}{_ENDINGS[function]}"
        self.steps.setdefault(path, Step(path, function, needs, {"site": site, **arguments}))
        return path


def _depends_on_the_clock(step: Step) -> bool:
    """Whether doing it again may give something else. How far tuning gets depends on the machine."""
    return bool(step.arguments.get("settings", {}).get("tune"))


def _content(graph: GraphFiles) -> list[Any]:
    """Return what stands for the graph in a step's key: the hashes of its files, and of all that they could import."""
    content = [
        sorted(map(_file_hash, graph.files)),
        _file_hash(graph.valid),
        _file_hash(graph.test),
        graph.encoding or "utf-8",
    ]
    content += [each for each in graph.reading if each[0] != "encoding"]
    given = filter(None, [*graph.files, graph.valid, graph.test])
    return [*content, *map(_file_hash, importable(map(Path, given)))]


def _file_hash(name: str | Path | None) -> str:
    return "" if name is None else file_hash(Path(name))
