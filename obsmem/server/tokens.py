"""The administrator's routes for tenants' tokens."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from obsmem_schemas.tenants import NewToken, Tenant
from obsmem_streams.tokens import Tokens

router = APIRouter(prefix="/tokens")


async def _store(request: Request) -> Tokens:
    store: Tokens = request.app.state.tokens
    return store


_Store = Annotated[Tokens, Depends(_store)]


@router.post("")
def add_token(store: _Store, tenant: Annotated[Tenant, Query()]) -> NewToken:
    """Makes a token that opens only the sessions that a glob names."""
    return NewToken(token=store.add(tenant))


@router.get("")
def tokens(store: _Store) -> list[Tenant]:
    """What each token allows, by name."""
    return store.tenants()


@router.delete("/{name}", status_code=204)
def revoke_token(store: _Store, name: str) -> None:
    """Answers once every server refuses the token."""
    store.revoke(name)
