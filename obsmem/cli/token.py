"""`obsmem token`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from obsmem.cli.options import with_settings
from obsmem.cli.output import print_json, print_table, say
from obsmem.commands import checked
from obsmem_schemas.tenants import Tenant
from obsmem_streams.settings import Settings

if TYPE_CHECKING:
    from obsmem.http_tokens import HttpTokens
    from obsmem_streams.tokens import Tokens

token = typer.Typer(help="Give tenants tokens that open only their own sessions.", no_args_is_help=True)

_LOCATION = ("data_dir", "archive", "url")
_Name = Annotated[str, typer.Argument(metavar="NAME", help="Letters, digits and . _ -", show_default=False)]


@token.command()
@with_settings(*_LOCATION)
def add(
    settings: Settings,
    name: _Name,
    sessions: Annotated[str, typer.Option(metavar="GLOB", help="The sessions that it opens, such as 'acme/*'.")],
    read_only: Annotated[bool, typer.Option("--read-only", help="Let it change nothing.")] = False,
    requests_per_minute: Annotated[int | None, typer.Option(metavar="N", help="At each server.")] = None,
    hourly_model_tokens: Annotated[
        int | None, typer.Option(metavar="N", help="For all its sessions. Beyond it, they go without the model.")
    ] = None,
) -> None:
    """Make a token and print it. Only its hash is kept."""
    limits = {"requests_per_minute": requests_per_minute, "hourly_model_tokens": hourly_model_tokens}
    tenant = checked(Tenant, name=name, sessions=sessions, read_only=read_only, **limits)
    with _opened(settings) as tokens:
        print(tokens.add(tenant))
    if not settings.api_token:
        say("Every request now needs a token. For the administrator's, give the server an OBSMEM_API_TOKEN.")


@token.command("list")
@with_settings(*_LOCATION)
def list_tokens(
    settings: Settings, as_json: Annotated[bool, typer.Option("--json", help="Print them as JSON.")] = False
) -> None:
    """Show what each token allows."""
    with _opened(settings) as tokens:
        tenants = tokens.tenants()
    if as_json:
        print_json([each.model_dump() for each in tenants])
    elif tenants:
        print_table(["name", "sessions", "access", ">requests a minute", ">model tokens an hour"], map(_row, tenants))
    else:
        say("There are no tokens.")


@token.command()
@with_settings(*_LOCATION)
def revoke(settings: Settings, name: _Name) -> None:
    """Withdraw a token. Running servers refuse it by the time this returns."""
    with _opened(settings) as tokens:
        tokens.revoke(name)
    print(f"Revoked {name}.")


def _row(tenant: Tenant) -> list[str | int]:
    limits = ("-" if each is None else each for each in (tenant.requests_per_minute, tenant.hourly_model_tokens))
    return [tenant.name, tenant.sessions, "read-only" if tenant.read_only else "read, write", *limits]


@contextmanager
def _opened(settings: Settings) -> "Iterator[Tokens | HttpTokens]":
    if settings.url:
        from obsmem.http_tokens import HttpTokens

        with closing(HttpTokens(settings.url, settings)) as tokens:
            yield tokens
    else:
        from obsmem_streams.tokens import Tokens

        yield Tokens(settings)
