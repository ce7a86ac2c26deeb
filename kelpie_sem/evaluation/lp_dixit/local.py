"""A verifier on this machine: a Hugging Face chat model, by name or folder, run in batches."""

import math
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from jinja2 import TemplateError
lazy from huggingface_hub import snapshot_download

from kelpie_sem.errors import KelpieError, import_extra
from kelpie_sem.evaluation.lp_dixit.verifier import (
    REPLY_TOKENS,
    Messages,
    Prompt,
    Reply,
    reply_from,
    without_system_role,
)
from kelpie_sem.models.devices import pick_device

DEFAULT_LLM = "Qwen/Qwen2.5-1.5B-Instruct"

_TOKENS_A_BATCH = 4096
# Weights, settings and a tokenizer: no pickle and no code. Folders hold other forms of the same weights.
_WANTED_FILES = ["*.safetensors", "*.json", "*.txt", "*.model", "*.jinja"]
_UNWANTED_FILES = ["*/*"]

Tokens = list[int]


class LocalVerifier:
    """A model that is named is downloaded. The default one is used only if it is on this machine already."""

    def __init__(self, name: str | None = None, device: str = "auto") -> None:
        self._transformers = import_extra("transformers", "llm-local", "A local verifier")
        self.name = name or DEFAULT_LLM
        self._may_download = name is not None
        self._device = device
        files = sorted(Path(self.name).glob("*")) if Path(self.name).is_dir() else []
        self.identity = repr([self.name, *((file.name, file.stat().st_size, file.stat().st_mtime) for file in files)])

    def ask(self, prompts: Sequence[Prompt]) -> Iterator[Reply]:
        if not prompts:
            return
        tokenizer, model = self._loaded
        asked = [tokenizer(self._chat(each.messages), add_special_tokens=False).input_ids for each in prompts]
        answers = [tokenizer(each.answer, add_special_tokens=False).input_ids for each in prompts]
        # A reply that is longer than this cannot be the answer's name, so cutting it off loses nothing.
        reply_tokens = max(REPLY_TOKENS, 2 * max(map(len, answers)))
        room = getattr(model.config, "max_position_embeddings", math.inf) - reply_tokens
        longest = max(map(len, asked))
        if longest > room:
            raise KelpieError(
                f"A prompt has {longest:,} tokens, and {self.name} takes {room:,}. Use a zero-shot --prompt."
            )
        size = max(1, _TOKENS_A_BATCH // longest)
        for start in range(0, len(asked), size):
            batch = slice(start, start + size)
            texts = self._generate(asked[batch], reply_tokens)
            yield from map(reply_from, texts, self._probabilities(asked[batch], answers[batch]), strict=True)

    def _chat(self, messages: Messages) -> str:
        tokenizer, _ = self._loaded
        for form in (messages, without_system_role(messages)):
            try:
                return str(
                    tokenizer.apply_chat_template(
                        form, tokenize=False, add_generation_prompt=True, enable_thinking=False
                    )
                )
            except TemplateError as error:
                cause = error
        raise KelpieError(f"The chat template of {self.name} refuses the prompt: {cause}")

    @torch.no_grad()
    def _generate(self, asked: list[Tokens], most: int) -> list[str]:
        tokenizer, model = self._loaded
        inputs = self._padded(asked)
        greedy = {"do_sample": False, "num_beams": 1, "repetition_penalty": 1.0, "pad_token_id": tokenizer.pad_token_id}
        generated = model.generate(**inputs, max_new_tokens=most, **greedy)
        return list(tokenizer.batch_decode(generated[:, inputs.input_ids.shape[1] :], skip_special_tokens=True))

    @torch.no_grad()
    def _probabilities(self, asked: list[Tokens], answers: list[Tokens]) -> list[float]:
        """Return the probability that the model gives to each answer as its reply."""
        _, model = self._loaded
        inputs = self._padded([prompt + answer for prompt, answer in zip(asked, answers, strict=True)])
        longest = max(map(len, answers))
        positions = (inputs.attention_mask.cumsum(1) - 1).clamp(min=0)
        logits = model(**inputs, position_ids=positions, logits_to_keep=longest + 1).logits[:, -longest - 1 : -1]
        by_token = logits.float().log_softmax(-1).gather(2, inputs.input_ids[:, -longest:, None])[..., 0]
        return [math.exp(own[longest - len(answer) :].sum()) for own, answer in zip(by_token, answers, strict=True)]

    def _padded(self, sequences: list[Tokens]) -> Any:
        tokenizer, model = self._loaded
        return tokenizer.pad({"input_ids": sequences}, return_tensors="pt").to(model.device)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        library = self._transformers
        device = pick_device(self._device)
        library.logging.set_verbosity_error()
        if not (sys.stderr and sys.stderr.isatty()):
            library.logging.disable_progress_bar()
        try:
            folder = self._folder()
            if not any(folder.glob("*.safetensors")):
                raise OSError("it has no weights in safetensors files, and other formats can run code.")
            # Given a name, transformers may ask a service to convert the weights, and offer to run the model's code.
            source = {"pretrained_model_name_or_path": folder, "local_files_only": True, "trust_remote_code": False}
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

    def _folder(self) -> Path:
        if Path(self.name).is_dir():
            return Path(self.name)
        return Path(
            snapshot_download(
                self.name,
                allow_patterns=_WANTED_FILES,
                ignore_patterns=_UNWANTED_FILES,
                local_files_only=not self._may_download,
            )
        )
