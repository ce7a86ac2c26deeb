"""Time every feature, and print Markdown rows: what, through which interface, time, peak memory, note.

python benchmarks/time_everything.py [SECTION...]

It needs Linux, GNU time and a quiet machine. KELPIE_SEM_BENCH names the folder for models and generated graphs;
empty it before a full run. KELPIE_SEM_EARLIER may name the command of an earlier release, to time first runs beside it.
"""

import sys

from speed import (
    accelerating,
    curating,
    evaluating,
    explaining,
    exploring,
    growth,
    loading,
    millions,
    reasoning,
    streaming,
    training,
)
from speed.harness import WORK

SECTIONS = {
    section.__name__: section
    for section in (
        *(training.training, explaining.start, explaining.hundreds, explaining.hub, explaining.engine, loading.loading),
        *(explaining.reasons, evaluating.protocols, evaluating.studies, training.models, training.epochs),
        *(explaining.matrix, training.peers, training.foreign_engine, training.scale, training.subject_at_scale),
        *(loading.tables, curating.lists, reasoning.abduction, growth.growth, millions.millions, exploring.explorer),
        *(streaming.long_lists, accelerating.gpu),
    )
}

if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or SECTIONS:
        print(f"\n{name}\n", flush=True)
        SECTIONS[name]()
