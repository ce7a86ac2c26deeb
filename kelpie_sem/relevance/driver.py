"""Running many searches in step, so that each call of the engine serves them all."""

from collections.abc import Callable, Generator, Sequence

from kelpie_sem.progress import Advance


def run_in_step[Asked, Wanted, Answer, Result](
    questions: Sequence[Asked],
    searches: Sequence[Generator[Wanted, Answer, Result]],
    answer_all: Callable[[list[Asked], list[Wanted]], Sequence[Answer]],
    advance: Advance = lambda _searches: None,
) -> list[Result]:
    """Return what each search ends with. In each round, all that they yield is answered by one call."""
    results: dict[int, Result] = {}
    answers: dict[int, Answer | None] = dict.fromkeys(range(len(searches)))
    while answers:
        wanted: dict[int, Wanted] = {}
        for i, answer in answers.items():
            try:
                wanted[i] = next(searches[i]) if answer is None else searches[i].send(answer)
            except StopIteration as stop:
                results[i] = stop.value
                advance(1)
        answers = dict(zip(wanted, answer_all([questions[i] for i in wanted], list(wanted.values())), strict=True))
    return [results[i] for i in range(len(searches))]
