"""Tenants' tokens that live behind `obsmem serve`."""

import re

from pydantic import TypeAdapter

from obsmem.commands import READ_SECONDS
from obsmem.http_backend import HttpBackend
from obsmem_schemas.errors import NotFound
from obsmem_schemas.tenants import TOKEN_NAME, NewToken, Tenant


class HttpTokens(HttpBackend):
    def add(self, tenant: Tenant) -> str:
        response = self._request("POST", "v1/tokens", tenant.model_dump(), READ_SECONDS)
        return self._read(TypeAdapter(NewToken), response).token

    def tenants(self) -> list[Tenant]:
        return self._read(TypeAdapter(list[Tenant]), self._request("GET", "v1/tokens", {}, READ_SECONDS))

    def revoke(self, name: str) -> None:
        if not re.fullmatch(TOKEN_NAME, name):  # It becomes part of a path.
            raise NotFound(f"no token can be named {name!r}")
        self._request("DELETE", f"v1/tokens/{name}", {}, READ_SECONDS)
