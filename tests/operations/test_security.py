import pytest

from obsmem import Memory
from obsmem_schemas.errors import ObsmemError
from tests.cluster import free_ports, wait_for
from tests.operations.support import LONG_LOG, get, obsmem, one_line, produce


@pytest.mark.parametrize("listener", ["tls", "login"])
def test_every_client_uses_the_secure_listener(broker, deployment, listener):
    """A listener advertises only itself, so a client that ignored the settings could do nothing."""
    secure, address = getattr(broker, listener), f"127.0.0.1:{free_ports(1)[0]}"
    worker = deployment.start_worker(metrics_address=address, **secure).ready()
    produce(deployment, "events", ("s", b"not JSON"))
    with Memory(**deployment.settings | secure) as memory:
        memory.append("s", {"role": "tool", "content": LONG_LOG})
        memory.flush("s")
        assert memory.stats("s").observed_through == 1
        wait_for(lambda: memory.stats("s").dead_letters, "the dead letter")
    assert "not JSON" in obsmem(deployment, "dead-letters", **secure).stdout
    wait_for(lambda: get(address, "/readyz")[0] == 200, "the lag to be measured")
    assert worker.stop() == 0
    assert "Unable" not in worker.log
    assert broker.login["sasl_password"] not in worker.log


def test_a_wrong_password_is_one_line_that_does_not_repeat_it(broker, deployment):
    line = one_line(obsmem(deployment, "worker", **broker.login | {"sasl_password": "hunter2-wrong"}))
    assert "refused the login of obsmem" in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"tls_ca_file": None, "tls": True}, "certificate is not trusted"),
        ({"tls_ca_file": "missing.pem"}, "cannot read tls_ca_file missing.pem"),
        ({"sasl_mechanism": "SCRAM-SHA-256"}, "does not offer SCRAM-SHA-256"),
        ({"tls_ca_file": None}, "check the address, and the TLS and SASL settings"),
        ({"sasl_username": None}, "check the address, and the TLS and SASL settings"),
    ],
)
def test_a_wrong_setting_is_named(broker, deployment, wrong, cause):
    with pytest.raises(ObsmemError, match=cause):
        Memory(**deployment.settings | broker.login | wrong)


def test_the_certificate_must_name_the_broker(broker, deployment):
    by_name = broker.tls["brokers"].replace("127.0.0.1", "localhost")
    with pytest.raises(ObsmemError, match=r"not trusted \(Hostname mismatch"):
        Memory(**deployment.settings | broker.tls | {"brokers": by_name})
