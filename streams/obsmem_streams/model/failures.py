"""Says what an endpoint's error means. Its own message is never passed on: it may quote the request or the key."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import openai

from obsmem_processors.model.client import Misconfigured, ModelFailed, PromptTooLong

_TOO_LONG = re.compile(
    r"context[ _](?:length|window|size)|too (?:long|many tokens)|request too large|reduce the length"
    r"|maximum (?:\w+ )?(?:length|number of tokens)|max_model_len"
)
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|(?:invalid|unknown|no such) model|not a valid model"
    r"|model\b.{0,200}(?:not found|not exist)|pinned to"
)
_BAD_KEY = re.compile(r"api[ _]key")


class PassingFault(ModelFailed):
    def __init__(self, message: str, retry_after_seconds: float | None = None) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


class ModelRateLimited(PassingFault):
    """The endpoint works, and will serve the call if it is asked late enough."""


def failure_of(error: openai.APIStatusError, model: str) -> ModelFailed:
    status, said = error.status_code, str(error.body).lower()
    if status == 401 or (status == 400 and _BAD_KEY.search(said)):
        return Misconfigured(f"the model endpoint refused the API key (HTTP {status}): check OPENAI_API_KEY")
    if status == 404 or (status in (400, 403, 422) and _NO_SUCH_MODEL.search(said)):
        return Misconfigured(
            f"the model endpoint has no model named {model!r} (HTTP {status}): check the name and OPENAI_BASE_URL"
        )
    if status == 403:
        return Misconfigured(f"the model endpoint denied access to {model!r} (HTTP 403): check OPENAI_API_KEY")
    if status == 402 or error.code == "insufficient_quota":
        return ModelFailed(f"the model account is out of credit or quota (HTTP {status})")
    if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(said)) or "request too large" in said:
        return PromptTooLong("the model endpoint refused even a short request as too long")
    if status in (408, 409, 429) or status >= 500:
        fault = ModelRateLimited if status == 429 else PassingFault
        return fault(f"the model endpoint answered HTTP {status}", _retry_after_seconds(error))
    return ModelFailed(f"the model endpoint refused the request (HTTP {status})")


def _retry_after_seconds(error: openai.APIStatusError) -> float | None:
    headers = error.response.headers
    for name, unit_seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) * unit_seconds):
                return seconds
    with suppress(KeyError, ValueError, TypeError):
        return (parsedate_to_datetime(headers["retry-after"]) - datetime.now(UTC)).total_seconds()
    return None
