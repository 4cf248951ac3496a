"""What a caller may do. A route is the administrator's alone unless it is marked `for_tenants`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from fastapi import Request

from obsmem_schemas.errors import Forbidden
from obsmem_schemas.tenants import Tenant

Need = Literal["read", "write"]
_Route = TypeVar("_Route", bound=Callable[..., Any])


@dataclass(frozen=True)
class Access:
    tenant: Tenant | None = None
    """None for the administrator."""

    def covers(self, session: str | None) -> bool:
        """Whether the caller may see a session. Only the administrator may see what belongs to none."""
        return self.tenant is None or (session is not None and self.tenant.covers(session))

    def check(self, session: str, need: Need = "read") -> None:
        """It goes by the name alone, so a refusal does not tell whether the session exists."""
        self.check_need(need)
        if self.tenant and not self.tenant.covers(session):
            raise Forbidden(f"the token {self.tenant.name} opens only the sessions {self.tenant.sessions}")

    def check_need(self, need: Need | None) -> None:
        if self.tenant and need is None:
            raise Forbidden("this route takes only the administrator's token")
        if self.tenant and self.tenant.read_only and need == "write":
            raise Forbidden(f"the token {self.tenant.name} may only read")


def for_tenants(need: Need) -> Callable[[_Route], _Route]:
    """Opens a route to tenants. It must reach data only through `CallersBackend`, or after asking its `Caller`."""

    def mark(route: _Route) -> _Route:
        route.tenants_need = need  # type: ignore[attr-defined]
        return route

    return mark


async def check_route(request: Request) -> None:
    """Runs before every route. The public ones have no caller."""
    if access := request.state.access:
        access.check_need(getattr(request.scope["endpoint"], "tenants_need", None))
