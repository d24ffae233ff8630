"""A language model whose reply follows a JSON schema: in this process, or behind an OpenAI-compatible server."""

import json
import os
import threading
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Any, Protocol

import httpx

from interrolang.errors import SetupError, first_line
from interrolang.models.hub import best_device, loading, ready
from interrolang.phrasing import shorten
from interrolang.progress import report

Message = dict[str, str]


class Llm(Protocol):
    def load(self) -> None: ...

    def complete(self, messages: Sequence[Message], schema: Mapping[str, Any], most_tokens: int) -> str: ...


@cache
def load_llm(name: str, url: str | None, timeout: float) -> Llm:
    """The parser and the wording of answers share one."""
    return LocalLlm(name) if url is None else ServedLlm(name, url, timeout)


class ServedLlm:
    def __init__(self, name: str, url: str, timeout: float) -> None:
        self._name = name
        self._url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._timeout = timeout

    def load(self) -> None:
        pass

    def complete(self, messages: Sequence[Message], schema: Mapping[str, Any], most_tokens: int) -> str:
        report("Waiting for the LLM server")
        request = {
            "model": self._name,
            "messages": messages,
            "temperature": 0,
            "max_tokens": most_tokens,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": schema},
            },
        }
        key = os.environ.get("INTERROLANG_LLM_KEY")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # Visitors read these messages, so they hold neither the address nor the server's words on a refused key.
        try:
            response = httpx.post(self._url, json=request, headers=headers, timeout=self._timeout)
        except httpx.TimeoutException as error:
            raise SetupError(
                f"The LLM server did not answer within {self._timeout:g} seconds (the setting llm_timeout)."
            ) from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise SetupError(
                f"Cannot reach the LLM server. Is it running at --llm-url? The cause: {first_line(error)}"
            ) from error
        if response.status_code in (401, 403):
            raise SetupError("The LLM server refused the key. Set it in INTERROLANG_LLM_KEY.")
        if not response.is_success:
            raise SetupError(
                f"The LLM server answered with status {response.status_code}: {shorten(response.text, 200)}"
            )
        try:
            return str(response.json()["choices"][0]["message"]["content"])
        except (ValueError, LookupError, TypeError) as error:
            raise SetupError("The LLM server's answer is not a chat completion. Does --llm-url end in /v1?") from error


class LocalLlm:
    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = threading.Lock()

    @cached_property
    def _parts(self) -> tuple[Any, Any, Any]:
        with loading(self._name, "LLM"):
            import llguidance.hf
            from transformers import AutoModelForCausalLM, AutoTokenizer

            tokenizer: Any = AutoTokenizer.from_pretrained(self._name, trust_remote_code=False)
            if not tokenizer.chat_template:
                raise SetupError(f"{self._name} is not a chat model: it has no chat template.")
            dtype = "float32" if best_device() == "cpu" else "auto"
            model: Any = AutoModelForCausalLM.from_pretrained(self._name, dtype=dtype, trust_remote_code=False)
            return ready(model), tokenizer, llguidance.hf.from_tokenizer(tokenizer)

    def load(self) -> None:
        with self._lock:
            _ = self._parts

    def complete(self, messages: Sequence[Message], schema: Mapping[str, Any], most_tokens: int) -> str:
        """Greedy decoding among the tokens that the schema allows. Tokens that it forces cost no pass of their own."""
        import torch
        from llguidance import LLMatcher

        with self._lock, torch.inference_mode():
            model, tokenizer, vocabulary = self._parts
            spacing = {"whitespace_flexible": False, "key_separator": ": ", "item_separator": ", "}
            grammar = LLMatcher.grammar_from_json_schema(json.dumps({**schema, "x-guidance": spacing}))
            matcher = LLMatcher(vocabulary, grammar, log_level=0)
            unread = tokenizer.apply_chat_template(list(messages), add_generation_prompt=True)["input_ids"]
            reply: list[int] = []
            past = None
            while not matcher.is_stopped() and len(reply) < most_tokens:
                report("Running the LLM")
                tokens = matcher.compute_ff_tokens()
                if not tokens:
                    output = model(
                        torch.tensor([unread], device=model.device),
                        cache=past,
                        use_cache=True,
                        logits_to_keep=1,
                    )
                    allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8) > 0
                    logits = output.logits[0, -1, : len(allowed)].cpu()
                    tokens = [int(logits.masked_fill(~allowed[: len(logits)], -torch.inf).argmax())]
                    past, unread = output.cache, []
                matcher.consume_tokens(tokens)
                reply, unread = reply + tokens, unread + tokens
            if matcher.is_error():
                raise SetupError(f"The LLM's output could not be constrained: {shorten(matcher.get_error())}")
            return str(tokenizer.decode(reply, skip_special_tokens=True))
