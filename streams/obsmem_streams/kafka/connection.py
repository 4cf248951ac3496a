"""How every client reaches the brokers."""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition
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
    if not settings.tls and not settings.tls_ca_file:
        return None
    try:
        return ssl.create_default_context(cafile=settings.tls_ca_file)
    except OSError as error:
        raise InvalidRequest(f"cannot read tls_ca_file {settings.tls_ca_file}: {error}") from None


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


async def without_silent_brokers(settings: Settings) -> Settings:
    """Each client starts at a random address, and would wait 40 s for a machine that is down."""
    if len(addresses := brokers(settings)) == 1:
        return settings
    errors = await asyncio.gather(*(_knock(settings, address) for address in addresses), return_exceptions=True)
    kept = [address for address, error in zip(addresses, errors, strict=True) if not isinstance(error, TimeoutError)]
    return settings.model_copy(update={"brokers": ",".join(kept)}) if None in errors else settings


async def _knock(settings: Settings, address: str) -> None:
    arguments = connection(settings)
    del arguments["bootstrap_servers"]
    [(host, port, _)] = collect_hosts([address])
    (await asyncio.wait_for(create_conn(host, port, **arguments), _KNOCK_SECONDS)).close()


async def _why_refused(settings: Settings) -> str:
    """aiokafka only logs why a connection failed, so this makes one more."""
    try:
        await _knock(settings, brokers(settings)[0])
    except ssl.SSLCertVerificationError as error:
        return f"its certificate is not trusted ({error.verify_message}); check the address and tls_ca_file"
    except SaslAuthenticationFailed:
        return f"it refused the login of {settings.sasl_username}; check sasl_password and sasl_mechanism"
    except UnsupportedSaslMechanismError:
        return f"it does not offer {settings.sasl_mechanism}; check sasl_mechanism"
    except (ConnectionRefusedError, socket.gaierror) as error:
        return f"no broker accepted the connection ({error.strerror})"
    except (KafkaError, OSError):
        pass
    return "no broker accepted the connection; check the address, and the TLS and SASL settings"


async def read_to_end(settings: Settings, topic: str, starts: dict[int, int]) -> AsyncGenerator[list[Any], None]:
    """Batches of what these partitions hold now, from these offsets on."""
    consumer = AIOKafkaConsumer(**connection(settings), auto_offset_reset="earliest", fetch_max_wait_ms=100)
    try:
        await consumer.start()
        partitions = [TopicPartition(topic, partition) for partition in starts]
        consumer.assign(partitions)
        ends = await consumer.end_offsets(partitions)
        firsts = await consumer.beginning_offsets(partitions)
        for each in partitions:
            consumer.seek(each, max(starts[each.partition], firsts[each]))
        while unread := [each for each in partitions if await consumer.position(each) < ends[each]]:
            for records in (await consumer.getmany(*unread, timeout_ms=500, max_records=2_000)).values():
                yield records
    finally:
        await consumer.stop()
