"""A long list, worked out in steps as a study is. Its parts wait in the cache, so a killed run goes on from them."""

import hashlib
import json
import logging
import pickle
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic_core import to_jsonable_python

from kelpie_sem.cache import FOLDER_VARIABLE, Cache, digest
from kelpie_sem.errors import KelpieError, check_type, validated
from kelpie_sem.memory import give_back_freed_memory
from kelpie_sem.predict.pending import Answerer, Pending
from kelpie_sem.semantics.reasoner import Reasoner
from kelpie_sem.storage import write_atomically
from kelpie_sem.study.parts import Parts
from kelpie_sem.study.scheduling import outcomes
from kelpie_sem.study.steps import Step, is_whole, write_json
from kelpie_sem.version import VERSION

_log = logging.getLogger(__name__)


@contextmanager
def stream[Item](pending: Pending[Item], *, scheduler: str | None = None) -> Iterator[Sequence[Item]]:
    """Give the list as a sequence that works out each part when it is first read, and holds one part in memory.

    `scheduler` is the address of a Dask scheduler, whose workers must see the cache. If the block ends with an
    error, or the process is killed, the same list later starts from the parts that were done.
    """
    check_type("pending", pending, Pending, "what a select_ method of an Explainer or a Predictor returns")
    answerer, size = pending.answerer, pending.answerer.part_size
    if len(pending) <= (0 if scheduler else size):
        whole = pending.whole()
        yield Parts(lambda _number: whole, len(whole), size, pending.left_out)
        return
    with _folder_for(pending, must_be_cached=bool(scheduler)) as folder:
        opener = _packed(answerer, folder / "answerer.pickle") if scheduler else lambda: answerer
        steps = [
            Step(
                folder / f"{start}.json", _answer, (), {"opener": opener, "asked": pending.asked[start : start + size]}
            )
            for start in range(0, len(pending), size)
        ]
        missing = [step for step in steps if not is_whole(step.path)]
        if done := len(pending) - sum(len(step.arguments["asked"]) for step in missing):
            _log.info("Resuming: an earlier run did %s of the %s.", f"{done:,}", f"{len(pending):,}")
        with closing(outcomes(missing, scheduler, answerer.doing)) as finished:
            unfinished = {step.path for step in missing}

            def read(number: int) -> list[Item]:
                while steps[number].path in unfinished:
                    path, failure = next(finished)
                    if failure:
                        raise KelpieError(failure)
                    unfinished.remove(path)
                items = json.loads(steps[number].path.read_bytes())["items"]
                return list(validated(list[answerer.item_type], items))  # type: ignore[name-defined]

            yield Parts(read, len(pending), size, pending.left_out)


def _answer(path: Path, *, opener: Callable[[], Answerer[Any, Any]], asked: Sequence[Any]) -> None:
    write_json(path, items=to_jsonable_python(opener().answer(asked)))
    give_back_freed_memory()


@contextmanager
def _folder_for(pending: Pending[Any], must_be_cached: bool) -> Iterator[Path]:
    """The folder is kept only if the block fails. One that another run holds is not waited for."""
    cache = Cache()
    with ExitStack() as stack:
        try:
            folder = _claimed(cache.folder.resolve() / "lists", _key(pending), stack)
        except OSError as error:
            if must_be_cached:
                raise KelpieError(
                    f"The cache cannot be used ({error}). Set {FOLDER_VARIABLE} to shared storage."
                ) from None
            _log.warning("The cache cannot be used (%s), so this run cannot be resumed.", error)
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        yield folder
        shutil.rmtree(folder, ignore_errors=True)
    cache.trim()


def _claimed(lists: Path, key: str | None, stack: ExitStack) -> Path:
    folder = lists / (key or secrets.token_hex(12))
    lists.mkdir(parents=True, exist_ok=True)
    try:
        stack.enter_context(FileLock(folder.with_suffix(".lock"), timeout=0))
    except Timeout:
        return _claimed(lists, None, stack)
    folder.mkdir(exist_ok=True)
    return folder


def _key(pending: Pending[Any]) -> str | None:
    """Return a hash of all that decides the list, if that is known."""
    answerer = pending.answerer
    if (own := answerer.identity()) is None:
        return None
    reasoner, model = answerer.reasoner, answerer.model
    weights = [hashlib.sha256(each.cpu().numpy().tobytes()).hexdigest() for each in model.network.state_dict().values()]
    of_model = [model.identity, model.fidelity, model.calibration, model.confidence, model.network.entities.device.type]
    of_graph = [reasoner.kg.content_hash(), reasoner.name]
    inputs = [VERSION, type(answerer).__name__, own, of_graph, weights, of_model, pending.asked]
    return digest(to_jsonable_python(inputs))[:24]


def _packed(answerer: Answerer[Any, Any], path: Path) -> Callable[[], Answerer[Any, Any]]:
    """Write what makes the answerer, and return what opens it on a worker."""
    reasoner = answerer.reasoner
    make = partial(type(answerer), **answerer.keywords)
    content = pickle.dumps((reasoner.kg, reasoner.name, reasoner.time_limit, answerer.model, make))
    write_atomically(path, content)
    return partial(_unpacked, path, hashlib.sha256(content).hexdigest())


@lru_cache(maxsize=1)
def _unpacked(path: Path, content_hash: str) -> Answerer[Any, Any]:
    """A pickle can run code, so it is opened only if it has the hash that came through the scheduler."""
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != content_hash:
        raise KelpieError(f"{path} was changed during the run.")
    kg, reasoner, time_limit, model, make = pickle.loads(content)
    return make(Reasoner(kg, reasoner, time_limit), model)
