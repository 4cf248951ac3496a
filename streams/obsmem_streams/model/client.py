"""Calls any OpenAI-compatible endpoint, with the only layer of retries for faults in transport."""

import asyncio
import os
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx2
import openai
from pydantic import ValidationError

from obsmem_processors.model.client import Misconfigured, ModelFailed, Reply, Request
from obsmem_streams.logger import logger
from obsmem_streams.model.completion import Completion
from obsmem_streams.model.failures import ModelRateLimited, PassingFault, failure_of
from obsmem_streams.model.limits import Circuit, RateLimit
from obsmem_streams.model.settings import ModelSettings

ATTEMPTS = 4
FIRST_WAIT_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 30
_CHECK_SECONDS = 10
_OPENAI_URL = httpx2.URL("https://api.openai.com/v1")
_OPTIONAL_FIELDS = ("reasoning_effort", "max_tokens", "store", "response_format", "max_completion_tokens")
"""In the order in which they are given up, where an error names several."""


class Endpoint:
    """The connections and limits that all models at `OPENAI_BASE_URL` share."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.rate = RateLimit(settings.model_requests_per_minute, settings.model_tokens_per_minute)
        base_url, self._key = (os.environ.get(name, "").strip() for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY"))
        self.problem = _problem(base_url, self._key)
        self.url = httpx2.URL(base_url if base_url and not self.problem else _OPENAI_URL)
        self._tls = httpx2.create_ssl_context()
        self._slots = asyncio.Semaphore(settings.model_concurrency)
        self._idle: list[openai.AsyncOpenAI] = []
        self._clients: dict[str, OpenAIClient] = {}

    def client(self, model: str) -> "OpenAIClient":
        return self._clients.setdefault(model, OpenAIClient(self, model))

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[openai.AsyncOpenAI]:
        """Each call in flight has an SDK client to itself: a shared pool polls all its sockets for every request."""
        async with self._slots:
            sdk = self._idle.pop() if self._idle else self._connect()
            try:
                yield sdk
            finally:
                self._idle.append(sdk)

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().close()

    def _connect(self) -> openai.AsyncOpenAI:
        return openai.AsyncOpenAI(
            base_url=self.url,
            api_key=self._key or "none",  # Local servers need no key, but the SDK does.
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=10),
            http_client=openai.DefaultAsyncHttpxClient(verify=self._tls),
        )


class OpenAIClient:
    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self._endpoint = endpoint
        self._model = model
        self._circuit = Circuit()
        # Ollama knows only `max_tokens`, which OpenAI refuses. Other endpoints get both until they object.
        self._refused = {"max_tokens"} if endpoint.url.host == _OPENAI_URL.host else set()

    async def check(self) -> None:
        """Makes one tiny call, since not every endpoint lists its models. Raises `ModelFailed`."""
        messages = [{"role": "user", "content": "Say OK."}]
        async with self._endpoint.slot() as sdk:
            await self._send(sdk, {"messages": messages, **_output_fields(16)}, _CHECK_SECONDS)

    async def complete(self, request: Request) -> Reply:
        """A rate limit is waited out until the deadline. Other faults have a few attempts."""
        deadline = time.monotonic() + self._endpoint.settings.model_deadline_seconds
        faults, wait_seconds = 0, FIRST_WAIT_SECONDS
        while True:
            try:
                return await self._call(request)
            except PassingFault as fault:
                faults += not isinstance(fault, ModelRateLimited)
                if faults == ATTEMPTS or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(wait_seconds * random.uniform(0.5, 1))
            wait_seconds = min(2 * wait_seconds, _LONGEST_WAIT_SECONDS)

    async def _call(self, request: Request) -> Reply:
        endpoint = self._endpoint
        schema = {"name": "reply", "strict": True, "schema": request.schema}
        fields = {
            "messages": [
                {"role": "system", "content": request.instructions},
                {"role": "user", "content": _content(request)},
            ],
            "response_format": {"type": "json_schema", "json_schema": schema},
            **_output_fields(request.max_output_tokens),
        }
        if endpoint.settings.reasoning_effort:
            fields["reasoning_effort"] = endpoint.settings.reasoning_effort
        # Within the deadline, or the circuit would never learn of a hang.
        timeout_seconds = min(endpoint.settings.model_timeout_seconds, 0.9 * endpoint.settings.model_deadline_seconds)
        if (paused := endpoint.rate.paused_seconds) > endpoint.settings.model_deadline_seconds:
            raise ModelFailed(f"the model endpoint asked for no calls in the next {paused:.0f} seconds")
        async with endpoint.slot() as sdk:
            if not self._circuit.admits(timeout_seconds):
                raise ModelFailed("the model has stopped answering; it is tried again after a minute")
            spend = await endpoint.rate.take(request.input_tokens + request.max_output_tokens)
            try:
                completion = await self._send(sdk, fields, timeout_seconds)
            except PassingFault as fault:
                endpoint.rate.pause(fault.retry_after_seconds or 0)
                spend.tokens = request.input_tokens
                raise
        reply = completion.reply_to(request)
        spend.tokens = reply.input_tokens + reply.output_tokens
        return reply

    async def _send(self, sdk: openai.AsyncOpenAI, fields: dict[str, Any], timeout_seconds: float) -> Completion:
        if self._endpoint.problem:
            raise Misconfigured(self._endpoint.problem)
        sent = {name: value for name, value in fields.items() if name not in self._refused}
        try:
            # The SDK's own timeout is for each read, which a trickling reply would never reach.
            async with asyncio.timeout(timeout_seconds):
                # All in `extra_body`, which the SDK sends without walking its types.
                completions = sdk.chat.completions.with_raw_response
                response = await completions.create(model=self._model, messages=[], extra_body=sent)
            self._circuit.note_answer()
            return Completion.model_validate_json(response.content)
        except TimeoutError:
            self._circuit.note_hang()
            raise PassingFault(f"the model did not answer within {timeout_seconds:g} seconds") from None
        except openai.APIConnectionError:
            raise PassingFault(f"the connection to the model at {self._endpoint.url.host} failed") from None
        except ValidationError:
            raise PassingFault("the model endpoint's answer was no chat completion") from None
        except openai.APIStatusError as error:
            self._circuit.note_answer()
            failure = failure_of(error, self._model)
            named = [name for name in _OPTIONAL_FIELDS if name in sent and name in str(error.body)]
            if type(failure) is not ModelFailed or not named:
                raise failure from None
        if named[0] == "reasoning_effort":
            logger().warning("the model refuses this reasoning_effort, so it is left out", model=self._model)
        self._refused.add(named[0])
        return await self._send(sdk, fields, timeout_seconds)


def _content(request: Request) -> str | list[dict[str, Any]]:
    if request.image is None:
        return request.input
    image = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{request.image}"}}
    return [{"type": "text", "text": request.input}, image]


def _output_fields(max_tokens: int) -> dict[str, Any]:
    return {"max_completion_tokens": max_tokens, "max_tokens": max_tokens, "store": False}


def _problem(base_url: str, key: str) -> str | None:
    if not base_url and not key:
        return "a model is set, but OPENAI_API_KEY is not (a local server needs only OPENAI_BASE_URL)"
    if not (key.isascii() and key.isprintable()):
        return "OPENAI_API_KEY holds characters that no key has"
    try:
        url = httpx2.URL(base_url)
        if not base_url or (url.scheme in ("http", "https") and url.host):
            return None
    except httpx2.InvalidURL:
        pass
    return "OPENAI_BASE_URL is no address that starts with http:// or https://"
