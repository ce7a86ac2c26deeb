"""LP-DIXIT's verifiers: a language model on a server that the user names, or one on this machine."""

import logging
import math
import os
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import torch

from kelpie_sem.errors import KelpieError, import_extra
from kelpie_sem.models.devices import pick_device

DEFAULT_LLM = "Qwen/Qwen2.5-1.5B-Instruct"
KEY_VARIABLE = "KELPIE_SEM_LLM_KEY"

_NEW_TOKENS = 32
_TOKENS_A_BATCH = 4096
_log = logging.getLogger(__name__)


class Question(NamedTuple):
    messages: list[dict[str, str]]
    answer: str  # what the link predictor said; only used to score it, never sent as part of the prompt


class Reply(NamedTuple):
    text: str | None  # None if the call failed
    probability: float | None = None  # of the predicted answer, where the verifier gives one


class Verifier(Protocol):
    name: str
    identity: str  # tells this verifier's cached replies from those of any other

    def ask(self, questions: Sequence[Question]) -> Iterator[Reply]:
        """Yield a reply to each question, in order, by greedy decoding."""


class ServerVerifier:
    """Any OpenAI-compatible server. The official client retries time-outs, lost connections, rate limits and
    server errors, honouring Retry-After; an empty reply is retried here.
    """

    def __init__(self, url: str, name: str | None = None, *, retries: int = 3, timeout: float = 120) -> None:
        self._openai = import_extra("openai", "llm-server", "A verifier on a server")
        if not url.startswith(("http://", "https://")):
            raise KelpieError("--llm-url must start with http:// or https://, as in http://localhost:8000/v1.")
        # Only our own variable is read, so that a key meant for one service never goes to another.
        self._key, self._retries = os.environ.get(KEY_VARIABLE, "").strip(), retries
        self._client = self._openai.OpenAI(
            base_url=url, api_key=self._key or "none", organization="", project="", max_retries=retries, timeout=timeout
        )
        self.name = name or self._only_model()
        self.identity = f"{url} {self.name}"

    def ask(self, questions: Sequence[Question]) -> Iterator[Reply]:
        pool = ThreadPoolExecutor(4)
        try:
            yield from pool.map(self._ask_one, questions)
        finally:
            pool.shutdown(cancel_futures=True)

    def _ask_one(self, question: Question) -> Reply:
        openai = self._openai
        for attempt in range(1 + self._retries):
            time.sleep(0.1 * attempt)
            try:
                completion = self._client.chat.completions.create(
                    model=self.name, messages=question.messages, temperature=0, max_tokens=_NEW_TOKENS
                )
            except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
                raise KelpieError(
                    f"The server refuses the key (status {error.status_code}). Set {KEY_VARIABLE}."
                ) from None
            except openai.NotFoundError:
                raise KelpieError(f"The server has no model {self.name}, or --llm-url lacks its /v1.") from None
            except (openai.APIError, ValueError) as error:  # its text is not shown: a server may echo the key
                _log.warning("A call of the verifier failed: %s.", type(error).__name__)
                break
            choices = getattr(completion, "choices", None)
            if choices and choices[0].message and (text := choices[0].message.content or "").strip():
                return Reply(text.replace(self._key, "[key]") if self._key else text)
        return Reply(None)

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


class LocalVerifier:
    """A Hugging Face chat model, by name or folder, run on this machine in batches."""

    def __init__(self, name: str | None = None, device: str = "auto") -> None:
        self._transformers = import_extra("transformers", "llm-local", "A local verifier")
        self.name, self._device, self._may_download = name or DEFAULT_LLM, device, name is not None
        files = sorted(Path(self.name).glob("*")) if Path(self.name).is_dir() else []
        self.identity = repr([self.name, *((file.name, file.stat().st_size, file.stat().st_mtime) for file in files)])

    def ask(self, questions: Sequence[Question]) -> Iterator[Reply]:
        if not questions:
            return
        tokenizer, model = self._loaded
        texts = (
            tokenizer.apply_chat_template(q.messages, tokenize=False, add_generation_prompt=True) for q in questions
        )
        prompts = [tokenizer(text, add_special_tokens=False).input_ids for text in texts]
        answers = [tokenizer(question.answer, add_special_tokens=False).input_ids for question in questions]
        room = getattr(model.config, "max_position_embeddings", math.inf) - _NEW_TOKENS
        if (longest := max(map(len, prompts))) > room:
            raise KelpieError(
                f"A prompt has {longest:,} tokens, and {self.name} takes {room:,}. Use a zero-shot --prompt."
            )
        size = max(1, _TOKENS_A_BATCH // longest)
        for start in range(0, len(prompts), size):
            yield from self._replies(prompts[start : start + size], answers[start : start + size])

    @torch.no_grad()
    def _replies(self, prompts: list[list[int]], answers: list[list[int]]) -> Iterator[Reply]:
        tokenizer, model = self._loaded

        def padded(sequences: list[list[int]]) -> Any:
            return tokenizer.pad({"input_ids": sequences}, return_tensors="pt").to(model.device)

        inputs = padded(prompts)
        greedy = {"do_sample": False, "num_beams": 1, "repetition_penalty": 1.0, "pad_token_id": tokenizer.pad_token_id}
        generated = model.generate(**inputs, max_new_tokens=_NEW_TOKENS, **greedy)
        texts = tokenizer.batch_decode(generated[:, inputs.input_ids.shape[1] :], skip_special_tokens=True)

        inputs, most = (
            padded([prompt + answer for prompt, answer in zip(prompts, answers, strict=True)]),
            max(map(len, answers)),
        )
        positions = (inputs.attention_mask.cumsum(1) - 1).clamp(min=0)
        logits = model(**inputs, position_ids=positions, logits_to_keep=most + 1).logits[:, -most - 1 : -1]
        by_token = logits.float().log_softmax(-1).gather(2, inputs.input_ids[:, -most:, None])[..., 0]
        for text, chances, answer in zip(texts, by_token, answers, strict=True):
            yield Reply(text if text.strip() else None, math.exp(chances[most - len(answer) :].sum()))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        library, device = self._transformers, pick_device(self._device)
        library.logging.set_verbosity_error()
        if not sys.stderr.isatty():
            library.logging.disable_progress_bar()
        source = {"pretrained_model_name_or_path": self.name, "local_files_only": not self._may_download}
        try:
            tokenizer = library.AutoTokenizer.from_pretrained(**source, padding_side="left")
            dtype = torch.float32 if device.type == "cpu" else "auto"
            model = library.AutoModelForCausalLM.from_pretrained(**source, dtype=dtype, use_safetensors=True)
        except (OSError, ValueError) as error:
            if not self._may_download:
                raise KelpieError(
                    f"The default verifier is not on this machine. To download it (3 GB), add --llm {DEFAULT_LLM}; "
                    "or name a server with --llm-url."
                ) from None
            raise KelpieError(f"Cannot load the language model {self.name}: {str(error).splitlines()[0]}") from None
        if not tokenizer.chat_template:
            raise KelpieError(f"{self.name} has no chat template. The verifier must be an instruction-tuned model.")
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return tokenizer, model.to(device).eval()
