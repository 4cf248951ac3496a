"""Lets a webhook in by its signature, in place of a token. Each of these senders signs with HMAC-SHA256, in hex."""

import hmac
import re
import time

from anyio import to_thread
from fastapi import Request
from starlette.datastructures import Headers

from obsmem.server.access import Access
from obsmem.server.parameters import RawBody
from obsmem_schemas.http import Unauthorized
from obsmem_schemas.tenants import Tenant
from obsmem_streams.settings import Settings

UNPROVEN = Access(Tenant.model_construct(name="(unproven signature)", sessions=""))
"""Has a signed request's place until its body has come. It opens no session."""

_SIGNATURES = ("x-grafana-alerting-signature", "x-pagerduty-signature", "sentry-hook-signature")
_TIMESTAMP = "x-grafana-alerting-timestamp"
_SKEW_SECONDS = 300


def is_signed(headers: Headers) -> bool:
    return any(name in headers for name in _SIGNATURES)


async def check_signature(request: Request, body: RawBody) -> None:
    if request.state.access is UNPROVEN:
        sessions = await to_thread.run_sync(_sessions_signed_for, request.app.state.settings, request.headers, body)
        request.state.access = Access(Tenant.model_construct(name="(signed webhook)", sessions=sessions))


def _sessions_signed_for(settings: Settings, headers: Headers, body: bytes) -> str:
    """No signature covers the URL, so it is the secret that says which sessions may be written."""
    # While its secret is being replaced, PagerDuty sends `v1=...,v1=...`.
    given = [each for name in _SIGNATURES for each in re.findall("[0-9a-f]{64}", headers.get(name, "").lower())]
    if stamp := headers.get(_TIMESTAMP):
        if not re.fullmatch("[0-9]{1,12}", stamp) or abs(time.time() - int(stamp)) > _SKEW_SECONDS:
            raise Unauthorized(f"the signature's timestamp is more than {_SKEW_SECONDS} s from the server's clock")
        body = f"{stamp}:".encode() + body
    for sessions, secrets in settings.webhook_secrets.items():
        for secret in secrets:
            expected = hmac.new(secret.get_secret_value().encode(), body, "sha256").hexdigest()
            if any(hmac.compare_digest(expected, each) for each in given):
                return sessions
    raise Unauthorized("the signature fits none of the server's webhook_secrets")
