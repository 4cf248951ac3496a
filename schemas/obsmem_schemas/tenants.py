"""What a named token allows."""

from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import ConfigDict, Field

from obsmem_schemas.base import Value
from obsmem_schemas.events import Name

TOKEN_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"


class Tenant(Value):
    model_config = ConfigDict(defer_build=False)  # FastAPI warns of a body that is built late.

    name: Annotated[str, Field(pattern=f"^{TOKEN_NAME}$")]
    sessions: Name
    """A glob, such as `acme/*`."""
    read_only: bool = False

    def covers(self, session: str) -> bool:
        return fnmatchcase(session, self.sessions)
