"""How every client reaches the brokers."""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import KafkaError, SaslAuthenticationFailed, UnsupportedSaslMechanismError

from obsmem_schemas.errors import InvalidRequest, Unavailable
from obsmem_streams.settings import Settings

CONNECT_SECONDS = 15
_KNOCK_SECONDS = 3

# Otherwise Python prints aiokafka's warnings beside the one line that we raise.
logging.getLogger("aiokafka").addHandler(logging.NullHandler())


def brokers(settings: Settings) -> list[str]:
    return [address.strip().removeprefix("kafka://") for address in (settings.brokers or "").split(",")]


def tls_context(settings: Settings) -> ssl.SSLContext | None:
    if not (settings.tls or settings.tls_ca_file or settings.tls_certificate_file or settings.tls_key_file):
        return None
    try:
        context = ssl.create_default_context(cafile=settings.tls_ca_file)
    except OSError as error:
        raise InvalidRequest(f"cannot read tls_ca_file {settings.tls_ca_file}: {error}") from None
    if certificate := settings.tls_certificate_file:
        try:
            context.load_cert_chain(certificate, settings.tls_key_file, settings.tls_key_password.get_secret_value())
        except OSError as error:
            hint = "check tls_key_file and tls_key_password, and that both files are PEM"
            raise InvalidRequest(f"cannot use tls_certificate_file {certificate}: {error}; {hint}") from None
    elif settings.tls_key_file:
        raise InvalidRequest("tls_key_file needs tls_certificate_file")
    return context


def connection(settings: Settings) -> dict[str, Any]:
    """The arguments that aiokafka's producer, consumer and admin client share."""
    context = tls_context(settings)
    transport = "SSL" if context else "PLAINTEXT"
    arguments = {"bootstrap_servers": brokers(settings), "client_id": "obsmem", "ssl_context": context}
    if settings.sasl_username is None:
        return arguments | {"security_protocol": transport}
    return arguments | {
        "security_protocol": f"SASL_{transport}",
        "sasl_mechanism": settings.sasl_mechanism,
        "sasl_plain_username": settings.sasl_username,
        "sasl_plain_password": settings.sasl_password.get_secret_value(),
    }


@asynccontextmanager
async def reaching(settings: Settings, seconds: float = CONNECT_SECONDS) -> AsyncIterator[None]:
    """Turns a failure or a hang into one line."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise Unavailable(f"Kafka at {settings.brokers} did not answer within {seconds:g} s") from None
    except (KafkaError, OSError, ValueError) as error:
        cause = await _why_refused(settings) if "Unable to bootstrap" in str(error) else error
        raise Unavailable(f"cannot use Kafka at {settings.brokers}: {cause}") from None


async def knock(settings: Settings, address: str) -> bool:
    """Connects, logs in and hangs up."""
    arguments = connection(settings)
    del arguments["bootstrap_servers"]
    [(host, port, _)] = collect_hosts([address])
    (await create_conn(host, port, **arguments)).close()
    return True


async def _why_refused(settings: Settings) -> str:
    """aiokafka only logs why a connection failed, so this makes one more."""
    try:
        await asyncio.wait_for(knock(settings, brokers(settings)[0]), _KNOCK_SECONDS)
    except ssl.SSLCertVerificationError as error:
        return f"its certificate is not trusted ({error.verify_message}); check the address and tls_ca_file"
    except SaslAuthenticationFailed:
        return f"it refused the login of {settings.sasl_username}; check sasl_password and sasl_mechanism"
    except UnsupportedSaslMechanismError:
        return f"it does not offer {settings.sasl_mechanism}; check sasl_mechanism"
    except (ConnectionRefusedError, socket.gaierror) as error:
        return f"no broker accepted the connection ({error.strerror})"
    except (KafkaError, OSError) as error:
        if isinstance(error.__cause__, ssl.SSLError):
            return "it refused this client's certificate, or wants one; check tls_certificate_file"
    return "no broker accepted the connection; check the address, and the TLS and SASL settings"
