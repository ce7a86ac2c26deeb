"""What a study comes to, in a sentence for each graph, model and mode."""

from collections import defaultdict
from collections.abc import Sequence

from kelpie_sem.evaluation.significance import SIGNIFICANT
from kelpie_sem.report.conclusions import HEADLINES, against_chance, better, p_value, with_figures
from kelpie_sem.study.results import Result


def winners(results: Sequence[Result]) -> list[str]:
    groups = defaultdict(list)
    for each in results:
        groups[each.graph, each.model, each.mode].append(each)
    sentences = []
    for (graph, model, mode), own in groups.items():
        protocol = next(name for name in HEADLINES if any(each.protocol == name for each in own))
        own = [each for each in own if each.protocol == protocol and each.is_headline and each.value is not None]
        sign = -1 if better(HEADLINES[protocol], mode) == "higher" else 1
        ranked = sorted((each for each in own if each.condition == "explanation"), key=lambda r: sign * (r.value or 0))
        if ranked:
            sentences.append(f"On {graph} with {model}, in the {mode} mode, {_of_ranking(ranked, own)}")
    return sentences


def _of_ranking(ranked: list[Result], all_conditions: list[Result]) -> str:
    best = ranked[0]
    value = best.value or 0
    by_chance = next((r.value for r in all_conditions if (r.method, r.condition) == (best.method, "random")), None)
    figures = with_figures(best.metric, best.mode, value, by_chance, best.p_by_control)
    if by_chance is None or best.p_by_control is None:
        text = f"{best.method} does best: {figures}. This protocol has no random control."
    else:
        verdict = against_chance(best.metric, best.mode, value, by_chance, best.p_by_control)
        leads = "" if len(ranked) == 1 else "does best, and " if verdict.startswith("beats") else "does best, but "
        text = f"{best.method} {leads}{verdict}: {figures}."
    if len(ranked) > 1 and (p := best.p_by_method.get(ranked[1].method)) is not None:
        lead = "is clear" if p < SIGNIFICANT else "could be chance"
        text += f" Its lead over {ranked[1].method} {lead} ({p_value(p)})."
    return text
