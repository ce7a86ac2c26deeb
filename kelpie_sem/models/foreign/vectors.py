"""Taking over plain vectors that were trained elsewhere, with the name of their scoring function."""

import logging
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from kelpie_sem.errors import KelpieError, check_choice
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Ids, both_rows
from kelpie_sem.kg.names import Terms
from kelpie_sem.models.base import Model
from kelpie_sem.models.foreign.matching import in_graph_terms, positions_among, warn_of_unranked
from kelpie_sem.models.foreign.native_forms import SCORINGS
from kelpie_sem.models.scoring.ranking import keep_rivals, rank_among, score_queries
from kelpie_sem.models.settings import Settings
from kelpie_sem.storage import check_not_reserved
from kelpie_sem.wording import count, some_of

_FACTS_CHECKED = 200
_POOR = 0.2  # the share of all entities that, as a rule, comes before a training fact's answer
_FAR_BETTER = 1.5  # times the MRR
_log = logging.getLogger(__name__)


class Arrays(NamedTuple):
    entities: Any
    relations: Any
    entity_names: Any
    relation_names: Any


class _Reading(NamedTuple):
    """One way to take the arrays, and how well it gives back the training facts."""

    network: Model
    description: str
    ranks: Ids
    loss: float  # the cross-entropy of the answers, at the best temperature

    @property
    def mrr(self) -> float:
        return float(np.mean(1 / self.ranks))


def read_arrays(path: Path) -> Arrays:
    check_not_reserved(path)
    try:
        with np.load(path, allow_pickle=False) as file:
            if lacking := [name for name in Arrays._fields if name not in file]:
                raise KelpieError(f"{path} lacks the array {lacking[0]}. It has {some_of(file.files) or 'none'}.")
            return Arrays(*(file[name] for name in Arrays._fields))
    except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile) as error:
        advice = " Save the names as text, with numpy.array(names, dtype=str)." * ("Object arrays" in str(error))
        raise KelpieError(f"{path} is not an .npz file of plain arrays: {str(error).rstrip('.')}.{advice}") from None


def adopt(kg: KnowledgeGraph, arrays: Arrays, scoring: str, is_retrained: bool = False) -> Model:
    """Libraries lay out complex numbers, and measure RotatE's distance, in two ways. The training facts tell which.

    A model that `is_retrained` may lack the terms whose facts an edit took away. Their vectors are zero.
    Its scoring was held against the others when the first model was taken over, and is not again.
    """
    check_choice("scoring", scoring, SCORINGS)
    entity_names, relation_names = arrays.entity_names, arrays.relation_names
    entities = _table("entities", arrays.entities, len(entity_names))
    relations = _table("relations", arrays.relations, len(relation_names), 2 * len(relation_names))
    own_entities = _taken(entities, _rows(kg.entities, entity_names, "entity", is_retrained))
    warn_of_unranked(len(entities), kg)
    rows = _rows(kg.relations, relation_names, "relation", is_retrained)
    own_relations = [_taken(table, rows) for table in relations.split(len(relation_names))]  # then any reciprocals

    facts = np.random.default_rng(0).permutation(kg.facts)[:_FACTS_CHECKED]
    tried = [scoring] if is_retrained else list(SCORINGS)
    readings = {
        name: [_judged(kg, facts, *each) for each in _networks(name, own_entities, own_relations)] for name in tried
    }
    if not readings[scoring]:
        raise KelpieError(
            f"{scoring} cannot score entities of {entities.shape[1]} numbers with relations of {relations.shape[1]}."
        )
    best = min(readings[scoring], key=lambda each: each.loss)
    _check(kg, best, scoring, readings)
    _log.info("The vectors are scored by %s. The training facts get an MRR of %.2f.", best.description, best.mrr)
    return best.network


def _table(name: str, given: Any, *lengths: int) -> Tensor:
    table = np.asarray(given.detach().cpu() if isinstance(given, Tensor) else given)
    if table.ndim != 2 or len(table) not in lengths or not table.size or table.dtype.kind not in "fc":
        raise KelpieError(
            f"{name} must have a row of real or complex numbers for each of its {lengths[0]:,} names. "
            f"It has the shape {table.shape}, of {table.dtype}."
        )
    if not np.isfinite(table).all():
        raise KelpieError(f"{name} has values that are not finite. Its training may have diverged.")
    return torch.from_numpy(table.astype(np.complex64 if table.dtype.kind == "c" else np.float32))


def _rows(terms: Terms, names: Sequence[Any], kind: str, may_lack: bool) -> Ids:
    labels = [name.decode() if isinstance(name, bytes) else str(name) for name in names]
    ids = {label: number for number, label in enumerate(labels)}
    if len(ids) < len(labels):
        raise KelpieError(f"The {kind} name '{next(x for i, x in enumerate(labels) if ids[x] != i)}' has two vectors.")
    rows = positions_among(terms, in_graph_terms(ids, terms, set(ids.values())))
    lacking = [terms[i] for i in np.flatnonzero(rows < 0).tolist()]
    if lacking and not may_lack:
        raise KelpieError(
            f"The model has no vector for {count(len(lacking), kind)} of the graph, such as {lacking[0]}. Its names "
            f"are like {labels[0]}. Give the files that it was trained on."
        )
    return rows


def _taken(table: Tensor, rows: Ids) -> Tensor:
    return table[rows] * torch.from_numpy(rows >= 0)[:, None]


def _networks(scoring: str, entities: Tensor, relations: list[Tensor]) -> Iterator[tuple[Model, str]]:
    _, forms, turned, is_complex = SCORINGS[scoring]
    for layout, in_halves in {"": True, " on interleaved parts": False}.items() if is_complex else [("", False)]:
        vectors = _real(entities, in_halves)
        tables = [
            _real(_turns(each, vectors.shape[1]) if scoring == "rotate" else each, in_halves) for each in relations
        ]
        is_fit = vectors.shape[1] == tables[0].shape[1] and (
            vectors.shape[1] % 2 == 0 if is_complex else not entities.is_complex()
        )
        if not is_fit or (is_complex and entities.is_complex() and not in_halves):
            continue
        forward, backward = tables if len(tables) == 2 else (tables[0], turned(tables[0]))
        for kind, variant in forms.items():
            settings = Settings(f"vectors:{scoring}", vectors.shape[1] // (1 + is_complex), epochs=0, penalty=0)
            network = kind(0, 0, settings)
            network.entities, network.relations = vectors, torch.stack([forward, backward], 1).flatten(0, 1)
            yield network.eval().requires_grad_(False), scoring + variant + layout


def _turns(relations: Tensor, width: int) -> Tensor:
    """RotatE's relations may be given as angles."""
    is_of_angles = not relations.is_complex() and 2 * relations.shape[1] == width
    return torch.polar(torch.ones_like(relations), relations) if is_of_angles else relations


def _real(table: Tensor, in_halves: bool) -> Tensor:
    """Return rows in which real and imaginary parts take turns, as ours do."""
    if table.is_complex():
        return torch.view_as_real(table).flatten(1)
    return torch.stack(table.chunk(2, 1), -1).flatten(1) if in_halves and table.shape[1] % 2 == 0 else table


def _judged(kg: KnowledgeGraph, facts: Ids, network: Model, description: str) -> _Reading:
    rows = both_rows(facts)
    ranks, losses = [], []
    scales = None
    for part, scores in score_queries(network, rows):
        scales = 2.0 ** torch.arange(-1, 6) / scores.std(1).mean().clamp(min=1e-9) if scales is None else scales
        answers = scores.gather(1, torch.from_numpy(rows[part, 2:]))
        keep_rivals(network, scores, rows[part], kg.stated)
        ranks.append(rank_among(scores, answers[:, 0]).numpy())
        leads = torch.cat([answers, scores], 1) - answers
        losses.append(torch.stack([(scale * leads).logsumexp(1).sum() for scale in scales]))
    return _Reading(network, description, np.concatenate(ranks), float(torch.stack(losses).sum(0).min()))


def _check(kg: KnowledgeGraph, reading: _Reading, scoring: str, readings: dict[str, list[_Reading]]) -> None:
    other, best = max(((name, each) for name, own in readings.items() for each in own), key=lambda pair: pair[1].mrr)
    is_poor = np.median(reading.ranks) > max(2, _POOR * len(kg.entities))
    is_beaten = other != scoring and best.mrr > _FAR_BETTER * reading.mrr + 0.05
    if is_poor or is_beaten:
        advice = "Check that the rows are in the order of the names, and that angles are in radians."
        raise KelpieError(
            f"Scored by {scoring}, these vectors do not give back the graph's facts: the answer's median rank is "
            f"{np.median(reading.ranks):,.0f} of {len(kg.entities):,} (MRR {reading.mrr:.2f}). "
            + (f"With --scoring {other} the MRR is {best.mrr:.2f}." if is_beaten else advice)
        )
    if other != scoring and best.mrr > reading.mrr + 0.02 and best.loss < reading.loss:
        _log.warning(
            "--scoring %s fits these vectors better: an MRR of %.2f against %.2f.", other, best.mrr, reading.mrr
        )
