"""LP-DIXIT on FR200K: its labels against the scored explanations.

python benchmarks/verifier.py LLM PROMPT ITEMS
"""

import sys

from graphs import DATA, GRAPHS

import kelpie_sem

if __name__ == "__main__":
    llm, prompt, items = sys.argv[1:]
    kg = GRAPHS["fr200k"].load()
    truth = DATA / "fr200k" / "explanations.jsonl.gz"
    evaluator = kelpie_sem.Evaluator(kg, kelpie_sem.train(kg), truth=truth, llm=llm, prompt=prompt)
    print(evaluator.validate_verifier(int(items)))
