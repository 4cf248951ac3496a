"""Tenants' tokens. They are kept as hashes under `tokens/` of the archive, which every server shares."""

import hashlib
import hmac
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from pydantic import ValidationError

from obsmem_schemas.errors import InvalidRequest, NotFound, Unavailable
from obsmem_schemas.tenants import TOKEN_NAME, StoredToken, Tenant
from obsmem_streams.objects import open_objects
from obsmem_streams.settings import Settings

TRUST_SECONDS = 1.0
"""How long a server goes by what it last read."""

_TOKEN = re.compile(f"obsmem_({TOKEN_NAME})_[0-9a-f]{{48}}".encode())
_PATH = re.compile(rf"tokens/({TOKEN_NAME})\.json")


class Tokens:
    """Its methods block, and raise `Unavailable` when the store fails."""

    def __init__(self, settings: Settings) -> None:
        self._location = settings.archive or str(settings.data_dir)
        with self._reaching():
            if not settings.archive:
                settings.data_dir.expanduser().mkdir(parents=True, exist_ok=True, mode=0o700)
            self._store = open_objects(self._location)

    def add(self, tenant: Tenant) -> str:
        # In any letter case, since some disks ignore that.
        if tenant.name.lower() in map(str.lower, self.names()):
            raise InvalidRequest(f"there is a token named {tenant.name} already; revoke it, or choose another name")
        token = f"obsmem_{tenant.name}_{secrets.token_hex(24)}"
        stored = StoredToken(tenant=tenant, created_at=datetime.now(UTC), sha256=_hash(token.encode()))
        with self._reaching():
            self._store.put({_path(tenant.name): stored.to_json()})
        return token

    def revoke(self, name: str) -> None:
        """Returns once every server refuses it."""
        if name not in self.names():
            raise NotFound(f"there is no token named {name!r}; 'obsmem token list' shows them")
        with self._reaching():
            self._store.delete(_path(name))
        time.sleep(TRUST_SECONDS)

    def tenants(self) -> list[Tenant]:
        return [stored.tenant for name in self.names() if (stored := self._read(name))]

    def names(self) -> list[str]:
        with self._reaching():
            return sorted(found[1] for path, _ in self._store.walk("tokens") if (found := _PATH.fullmatch(path)))

    def holder(self, token: bytes) -> Tenant | None:
        named = _TOKEN.fullmatch(token)
        stored = self._read(named[1].decode()) if named else None
        return stored.tenant if stored and hmac.compare_digest(stored.sha256, _hash(token)) else None

    def _read(self, name: str) -> StoredToken | None:
        with self._reaching():
            stored = self._store.get(_path(name))
        try:
            return None if stored is None else StoredToken.model_validate_json(stored)
        except ValidationError:
            raise Unavailable(f"the token {name} is damaged or of a newer obsmem: revoke it, and add it anew") from None

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = str(error).partition("\n")[0]
            raise Unavailable(f"cannot use the tokens at {self._location}: {cause}") from error


def is_tenant_token(token: bytes) -> bool:
    """By its form alone."""
    return _TOKEN.fullmatch(token) is not None


def _path(name: str) -> str:
    return f"tokens/{name}.json"


def _hash(token: bytes) -> str:
    return hashlib.sha256(token).hexdigest()
