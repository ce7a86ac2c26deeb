"""A verifier on an OpenAI-compatible server that the user names."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from kelpie_sem.errors import KelpieError, import_extra
from kelpie_sem.evaluation.lp_dixit.verifier import (
    CUT_OFF,
    EMPTY,
    REPLY_TOKENS,
    Prompt,
    Reply,
    reply_from,
    without_system_role,
)

KEY_VARIABLE = "KELPIE_SEM_LLM_KEY"

_REASONING_TOKENS = 2048  # for a second try, after a reply that was cut off
_SHORTEST_SECRET = 8  # characters; a shorter key is a placeholder, and may well be part of a name
_CALLS_AT_ONCE = 4


class _Dialect(NamedTuple):
    """What a server takes. It starts as most do, and changes when the server refuses something by name."""

    limit_name: str = "max_tokens"
    has_temperature: bool = True
    has_system_role: bool = True

    def request(self, prompt: Prompt, tokens: int) -> dict[str, Any]:
        messages = prompt.messages if self.has_system_role else without_system_role(prompt.messages)
        request: dict[str, Any] = {"messages": messages, self.limit_name: tokens}
        if self.has_temperature:
            request["temperature"] = 0
        return request

    def after(self, refusal: str) -> _Dialect:
        refusal = refusal.lower()
        return _Dialect(
            "max_completion_tokens" if "max_tokens" in refusal else self.limit_name,
            self.has_temperature and "temperature" not in refusal,
            self.has_system_role and "system" not in refusal and "roles must alternate" not in refusal,
        )


class ServerVerifier:
    """The official client retries time-outs, lost connections, rate limits and server errors, honouring
    Retry-After. An empty reply is retried here, and so is one that was cut off, with more room.
    """

    def __init__(self, url: str, name: str | None = None, *, retries: int = 3, timeout: float = 120) -> None:
        self._openai = openai = import_extra("openai", "llm-server", "A verifier on a server")
        if not url.startswith(("http://", "https://")):
            raise KelpieError("--llm-url must start with http:// or https://, as in http://localhost:8000/v1.")
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise KelpieError(f"{KEY_VARIABLE} holds characters that a key cannot have.")
        self._retries = retries
        self._dialect = _Dialect()
        transport = openai.DefaultHttpxClient(event_hooks={"request": [self._set_headers]}, follow_redirects=False)
        self._client = openai.OpenAI(
            base_url=url, api_key="none", max_retries=retries, timeout=timeout, http_client=transport
        )
        self.name = name or self._only_model()
        self.identity = f"{url} {self.name}"

    def ask(self, prompts: Sequence[Prompt]) -> Iterator[Reply]:
        pool = ThreadPoolExecutor(_CALLS_AT_ONCE)
        try:
            yield from pool.map(self._ask_one, prompts)
        finally:
            pool.shutdown(cancel_futures=True)

    def _set_headers(self, request: Any) -> None:
        """The client adds keys and headers from OPENAI_* variables, which are meant for another service."""
        request.headers.clear()
        request.headers.update(
            {
                "Host": request.url.netloc.decode(),
                "Authorization": f"Bearer {self._key or 'none'}",
                "Accept": "application/json",
                "Content-Type": "application/json",
                "Content-Length": str(len(request.content)),
                "User-Agent": "kelpie-sem",
            }
        )

    def _ask_one(self, prompt: Prompt) -> Reply:
        for attempt in range(1 + self._retries):
            time.sleep(0.1 * attempt)
            reply = self._call(prompt, REPLY_TOKENS)
            if reply.failure == CUT_OFF:
                reply = self._call(prompt, _REASONING_TOKENS)
            if reply.failure != EMPTY:
                break
        return reply

    def _call(self, prompt: Prompt, tokens: int) -> Reply:
        openai = self._openai
        dialect = self._dialect
        try:
            completion = self._client.chat.completions.create(model=self.name, **dialect.request(prompt, tokens))
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            raise KelpieError(f"The server refuses the key (status {error.status_code}). Set {KEY_VARIABLE}.") from None
        except openai.NotFoundError:
            raise KelpieError(f"The server has no model {self.name}, or --llm-url lacks its /v1.") from None
        except openai.APIStatusError as error:
            said = error.response.text
            if (adapted := dialect.after(said)) != dialect:
                self._dialect = adapted
                return self._call(prompt, tokens)
            said = " ".join(self._without_key(said, prompt).split())[:300]
            return Reply(None, failure=f"the server answered with status {error.status_code}: {said or 'no text'}")
        except openai.APITimeoutError:
            return Reply(None, failure="the server did not answer in time")
        except openai.APIConnectionError:
            return Reply(None, failure="there is no connection to the server; check that it is running")
        except openai.APIError, ValueError:
            return Reply(None, failure="the server's answer is not a chat completion")
        return self._reply(completion, prompt)

    def _reply(self, completion: Any, prompt: Prompt) -> Reply:
        try:
            choice = completion.choices[0]
            if choice.finish_reason == "length":
                return Reply(None, failure=CUT_OFF)
            content = choice.message.content or ""
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part.get("type") == "text")
            return reply_from(self._without_key(content, prompt))
        except AttributeError, LookupError, TypeError:
            return Reply(None, failure="the server's answer is not a chat completion")

    def _without_key(self, text: str, prompt: Prompt) -> str:
        """A server may echo the key, and replies are stored. A word of the user's own graph is no secret."""
        is_secret = len(self._key) >= _SHORTEST_SECRET and self._key not in json.dumps(prompt)
        return text.replace(self._key, "[key]") if is_secret else text

    def _only_model(self) -> str:
        try:
            names = [model.id for model in self._client.models.list()]
        except (self._openai.APIError, ValueError, AttributeError) as error:
            raise KelpieError(
                f"Cannot list the server's models ({type(error).__name__}). Name one with --llm."
            ) from None
        if len(names) != 1:
            raise KelpieError(f"Name the server's model with --llm. It has: {', '.join(names[:20]) or 'none'}.")
        return str(names[0])
