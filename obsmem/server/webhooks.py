"""The routes for senders that know nothing of obsmem."""

import hashlib
from contextlib import suppress
from typing import Annotated, Any

import structlog
from fastapi import APIRouter, Depends, Header, Path, Request
from starlette.datastructures import Headers

from obsmem.server.access import for_tenants
from obsmem.server.bodies import ALERT_SESSION, alert_feed_events, as_event, webhook_content
from obsmem.server.parameters import Body, Caller, CallersBackend, NameParameter
from obsmem.server.signatures import check_signature
from obsmem.server.writing import store, takes
from obsmem_processors.intake.parse import check_size
from obsmem_schemas.errors import InvalidEvent
from obsmem_schemas.http import Accepted
from obsmem_schemas.limits import NAME_CHARS
from obsmem_streams.settings import Settings

log = structlog.get_logger()

_ALERTS = {
    "type": "object",
    "required": ["alerts"],
    "properties": {"alerts": {"type": "array", "items": {"type": "object"}}},
}
_SNS_PLUMBING = ("Signature", "SignatureVersion", "SigningCertURL", "UnsubscribeURL")
_ADDRESS_CHARS = 2_000


def webhook_routes(settings: Settings) -> APIRouter:
    router = APIRouter(prefix="/webhooks", dependencies=[Depends(check_signature)])

    @router.post("/grafana", name="grafana", openapi_extra=takes(_ALERTS))
    @router.post("/alertmanager", openapi_extra=takes(_ALERTS))
    @for_tenants("write")
    def alertmanager(backend: CallersBackend, body: Body, session: NameParameter = None) -> Accepted:
        """Makes one event of each alert, and drops resends that say nothing new.

        Without `session`, `alert_session_labels` choose one.
        """
        labels = settings.alert_session_labels
        return store(backend, alert_feed_events(body, session, labels, settings.max_event_bytes))

    @router.post("/{tool}", openapi_extra=takes({}))
    @for_tenants("write")
    def webhook(
        request: Request,
        backend: CallersBackend,
        caller: Caller,
        body: Body,
        tool: Annotated[str, Path(max_length=NAME_CHARS, description="Any name for the sender, such as `sentry`.")],
        session: NameParameter = ALERT_SESSION,
        idempotency_key: Annotated[str | None, Header(description="The event's id, to drop resends by.")] = None,
    ) -> Accepted:
        """Takes any JSON as one tool output."""
        caller.check(session or ALERT_SESSION, "write")
        check_size(body, settings.max_event_bytes)
        content = _content(request.headers, body)
        if _is_from_sns(content):
            if "SubscribeURL" in content:
                _log_subscription(content)
                return Accepted(accepted=0)
            content = {name: value for name, value in content.items() if name not in _SNS_PLUMBING}
        event_id = idempotency_key or _message_id(request.headers, body, content)
        # Without its content, which is checked already and would otherwise be parsed a second time.
        fields = {"session": session, "role": "tool", "tool": tool, "content": "", "id": event_id}
        event = as_event(fields, settings.max_event_bytes)
        return store(backend, [event if content is None else event.model_copy(update={"content": content})])

    return router


def _content(headers: Headers, body: bytes) -> Any:
    if "x-amz-sns-rawdelivery" not in headers:
        return webhook_content(body)
    with suppress(InvalidEvent):
        return webhook_content(body)
    return body.decode(errors="replace")  # Without its envelope, a message may be any text.


def _is_from_sns(content: Any) -> bool:
    return isinstance(content, dict) and {"Type", "MessageId", "TopicArn"} <= content.keys()


def _log_subscription(message: dict[str, Any]) -> None:
    """The address is never fetched: a caller could otherwise make the server call anything."""
    ended = message["Type"] == "UnsubscribeConfirmation"
    log.warning(
        f"an SNS subscription {'has ended; to renew' if ended else 'is waiting; to confirm'} it, open subscribe_url",
        topic=str(message["TopicArn"])[:_ADDRESS_CHARS],
        subscribe_url=str(message["SubscribeURL"])[:_ADDRESS_CHARS],
    )


def _message_id(headers: Headers, body: bytes, content: Any) -> str | None:
    """What stays the same when the sender tries again."""
    if "x-pagerduty-signature" in headers:  # Each body holds an event's own id.
        return hashlib.sha256(body).hexdigest()
    return str(content["MessageId"]) if _is_from_sns(content) else headers.get("x-amz-sns-message-id")
