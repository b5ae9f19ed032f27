"""Asks a model for `kassay generate`, through LiteLLM, with retries and a limit on the rate."""

import contextlib
import email.utils
import gc
import logging
import os
import random
import sys
import threading
import time
from typing import Any

from kassay import adapter, feedback
from kassay.commands import KassayError
from kassay.feedback import Json

_FIRST_WAIT, _LONGEST_WAIT = 1.0, 120.0
#: Asking again, or about another problem, would meet these too.
_FATAL = (401, 402, 403, 404)
_PASSING = (408, 409, 425, 429)


class _Pace:
    """When the next request may go. All threads share it."""

    def __init__(self, per_minute: float) -> None:
        self._gap = 60 / per_minute if per_minute else 0
        self._next = 0.0
        self._lock = threading.Lock()

    def wait(self) -> None:
        while True:
            with self._lock:
                left = self._next - time.monotonic()
                if left <= 0:
                    self._next = time.monotonic() + self._gap
                    return
            time.sleep(left)

    def hold(self, seconds: float) -> None:
        with self._lock:
            self._next = max(self._next, time.monotonic() + seconds)


def _asked_wait(error: Exception) -> float | None:
    """What its Retry-After header says."""
    headers = getattr(error, "litellm_response_headers", None) or getattr(
        getattr(error, "response", None), "headers", {}
    )
    text = headers.get("retry-after", "")
    with contextlib.suppress(ValueError):
        return float(text)
    with contextlib.suppress(ValueError, TypeError):
        return email.utils.parsedate_to_datetime(text).timestamp() - time.time()
    return None


def _import_litellm() -> Any:
    # Or importing it would download the prices.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    # Or it would take keys from a .env file, and kassay would not know to hide those.
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    # Half of the import's time would go to collecting among objects that all stay.
    gc.disable()
    try:
        import litellm
    except ImportError:
        raise KassayError(
            f"--model takes LiteLLM: {sys.executable} -m pip install litellm"
        ) from None
    finally:
        gc.freeze()
        gc.enable()
    litellm.suppress_debug_info = True
    # Its messages may quote a key.
    logging.disable()
    return litellm


class _Model:
    def __init__(self, settings: Json) -> None:
        self._litellm = _import_litellm()
        self._settings = settings
        self._pace = _Pace(settings["per_minute"])
        self._places = threading.Semaphore(settings["at_once"])
        self._options = {k: v for k, v in settings["options"].items() if v not in (None, "")}
        name = self._options["model"]
        try:
            self._litellm.get_llm_provider(name)
        except self._litellm.BadRequestError:
            if "api_base" not in self._options:
                raise KassayError(
                    f"LiteLLM knows no provider for '{name}'; write it as PROVIDER/MODEL, "
                    "or name a server with --api-base"
                ) from None
            self._options["model"] = f"openai/{name}"
        if "api_base" in self._options:
            # A provider's own key is not for just any server.
            self._options["api_key"] = os.environ.get("KASSAY_API_KEY") or "none"
        self._has_answered = False
        self._stopped: KassayError | None = None
        self.greeting: Json = {}

    def _usage(self, response: Any) -> Json | None:
        counts = getattr(response, "usage", None)
        if not counts or not (counts.prompt_tokens or counts.completion_tokens):
            return None
        dollars = None
        # It has no price for a model that it does not know.
        with contextlib.suppress(Exception):
            dollars = self._litellm.completion_cost(response) or None
        return {
            "input_tokens": counts.prompt_tokens or 0,
            "output_tokens": counts.completion_tokens or 0,
            "cached_tokens": getattr(counts.prompt_tokens_details, "cached_tokens", 0) or 0,
            "reasoning_tokens": getattr(counts.completion_tokens_details, "reasoning_tokens", 0)
            or 0,
            "dollars": dollars,
        }

    def _draft(self, response: Any) -> Json:
        choice = response.choices[0] if response.choices else None
        endings = {"length": "out-of-tokens", "content_filter": "refused"}
        return {
            "reply": (choice and choice.message.content) or "",
            "ending": endings.get(choice.finish_reason if choice else "", "complete"),
            "usage": self._usage(response),
        }

    def _ending_after(self, error: Exception) -> tuple[str, bool]:
        """Whether the prompt is `refused` or the request has `failed`, and whether to retry."""
        status = getattr(error, "status_code", None) or 500
        errors = self._litellm
        if (
            status in _FATAL
            or isinstance(error, errors.UnsupportedParamsError)
            or "insufficient_quota" in str(error)
        ):
            raise KassayError(f"the provider refuses: {str(error)[:1000]}")
        if isinstance(
            error, errors.ContextWindowExceededError | errors.ContentPolicyViolationError
        ):
            return "refused", False
        return "failed", status in _PASSING or status >= 500

    def _complete(self, messages: list[Json]) -> Json:
        """A Draft. Its time is that of the requests, without the waits between them."""
        seconds = 0.0
        requests = 0
        while True:
            self._pace.wait()
            if self._stopped:
                raise self._stopped
            requests += 1
            start = time.monotonic()
            wait = min(_FIRST_WAIT * 2 ** (requests - 1), _LONGEST_WAIT) * random.uniform(1, 1.25)
            try:
                made = self._draft(
                    self._litellm.completion(messages=messages, max_retries=0, **self._options)
                )
                self._has_answered, may_pass = True, False
            except Exception as error:
                ending, may_pass = self._ending_after(error)
                made = {"ending": ending, "detail": str(error)[:1000]}
                if getattr(error, "status_code", None) == 429:
                    wait = min(max(_asked_wait(error) or wait, 0), _LONGEST_WAIT)
                    self._pace.hold(wait)
            seconds += time.monotonic() - start
            if not may_pass or requests > self._settings["retries"]:
                break
            time.sleep(wait)
        # Each further sample would wait as long, to learn the same.
        if may_pass and not self._has_answered:
            raise KassayError(f"the provider does not answer: {made['detail']}")
        return made | {"seconds": seconds, "requests": requests}

    def _tokens(self, text: str) -> int:
        # With no model named, it has no tokenizer to download.
        return int(self._litellm.token_counter(text=text))

    def answer(self, request: Json) -> Json:
        if "messages" in request:
            with self._places:
                try:
                    return self._complete(request["messages"])
                except KassayError as error:
                    self._stopped = error
                    raise
        text = feedback.write(request["result"], request["tokens"], self._tokens, request["code"])
        return {"feedback": text}


def main() -> None:
    adapter.serve(_Model)
