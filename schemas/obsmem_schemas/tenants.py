"""What a named token allows."""

from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import Field

from obsmem_schemas.base import Record, Value
from obsmem_schemas.events import Name, Time

TOKEN_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"


class Tenant(Value):
    name: Annotated[str, Field(pattern=f"^{TOKEN_NAME}$")]
    sessions: Name
    """A glob, such as `acme/*`."""
    read_only: bool = False
    requests_per_minute: Annotated[int, Field(ge=1, le=10**9)] | None = None
    """At each server."""
    hourly_model_tokens: Annotated[int, Field(ge=0, le=10**15)] | None = None
    """Once its sessions have used this many in the last hour, what it sends is observed without the model."""

    def covers(self, session: str) -> bool:
        return fnmatchcase(session, self.sessions)


class StoredToken(Record):
    tenant: Tenant
    created_at: Time
    sha256: str
    """A token has 192 random bits, so a slow hash would add nothing."""


class NewToken(Value):
    token: str
    """It cannot be shown again."""
