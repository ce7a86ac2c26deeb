"""What LP-DIXIT asks of its verifier, a language model."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

Messages = list[dict[str, str]]

REPLY_TOKENS = 32
CUT_OFF = "the reply was cut off before it gave an answer"
EMPTY = "the reply was empty"


class Prompt(NamedTuple):
    messages: Messages
    answer: str  # what the link predictor said; only used to score the reply, never sent


class Reply(NamedTuple):
    text: str | None  # None if the call failed
    probability: float | None = None  # of the predicted answer, where the verifier gives one
    failure: str = ""  # why it failed


class Verifier(Protocol):
    name: str
    identity: str  # tells this verifier's cached replies from those of any other

    def ask(self, prompts: Sequence[Prompt]) -> Iterator[Reply]:
        """Yield a reply to each prompt, in order, by greedy decoding."""


def without_system_role(messages: Messages) -> Messages:
    """Return the same prompt for a chat template that has no system role: the task opens the first question."""
    if messages[0]["role"] != "system":
        return messages
    task, first, *rest = messages
    return [{"role": "user", "content": f"{task['content']}\n\n{first['content']}"}, *rest]


def reply_from(text: str, probability: float | None = None) -> Reply:
    """Take a model's thinking off the start of its text. Thinking that never ends is no answer, right or wrong."""
    text = re.sub(r"\A.*</think>", "", text, flags=re.S)
    if text.lstrip().startswith("<think>"):
        return Reply(None, failure=CUT_OFF)
    return Reply(text, probability) if text.strip() else Reply(None, failure=EMPTY)
