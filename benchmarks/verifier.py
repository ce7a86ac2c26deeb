"""LP-DIXIT on FR200K: its labels against the scored explanations.

python benchmarks/verifier.py LLM ITEMS
"""

import sys

from graphs import DATA, GRAPHS

import kelpie_sem

if __name__ == "__main__":
    llm, items = sys.argv[1], int(sys.argv[2])
    kg = GRAPHS["fr200k"].load()
    truth = DATA / "fr200k" / "explanations.jsonl.gz"
    print(
        kelpie_sem.Evaluator(kg, kelpie_sem.train(kg), truth=truth, llm=llm, prompt="few-shot").validate_verifier(items)
    )
