"""What managed Kafka services ask of a client."""

import asyncio
import subprocess

import pytest
from aiokafka import AIOKafkaProducer
from confluent_kafka.admin import AdminClient, ConfigResource

from obsmem import Memory
from obsmem_schemas.errors import ObsmemError
from obsmem_streams.kafka import topics
from obsmem_streams.kafka.checks import backlog, check_topics
from obsmem_streams.settings import Settings
from tests.kafka.support import said


def test_tuning_options_that_the_broker_refuses_are_left_out(deployment, monkeypatch):
    """This broker refuses a segment of one byte and an unknown option, as a service refuses what its policy bars."""
    monkeypatch.setitem(topics.CONFIGS, "context", topics.CONFIGS["context"] | {"segment.bytes": 1, "barred": 1})
    Memory(**deployment.settings).close()
    admin, topic = AdminClient({"bootstrap.servers": deployment.settings["brokers"]}), deployment.topic("context")
    [described] = admin.describe_configs([ConfigResource("topic", topic)]).values()
    config = described.result(60)
    assert config["segment.bytes"].is_default
    assert (config["cleanup.policy"].value, config["segment.ms"].value) == ("compact", "3600000")


def test_an_option_that_data_depends_on_is_never_left_out(deployment, monkeypatch):
    monkeypatch.setitem(topics.CONFIGS, "context", {"cleanup.policy": "barred"})
    with pytest.raises(ObsmemError, match=r"cannot create topic .*context: .*cleanup.policy"):
        Memory(**deployment.settings)


def test_each_compression_is_used_and_read_by_another_client(deployment, monkeypatch):
    chosen, start = [], AIOKafkaProducer.start
    monkeypatch.setattr(AIOKafkaProducer, "start", lambda self: chosen.append(self._compression_type) or start(self))
    names = ["zstd", "lz4", "snappy", "gzip", "none"]
    for name in names:
        with Memory(**deployment.settings, compression=name) as memory:
            memory.append("s", *said(f"{name} " * 100))
    assert chosen == [*names[:-1], None]
    assert all(name.encode() in each.value() for name, each in zip(names, deployment.records("events"), strict=True))


def test_mutual_tls_takes_an_encrypted_key_in_a_file_of_its_own(broker, deployment, tmp_path):
    key = tmp_path / "key.pem"
    encrypt = ["openssl", "pkey", "-in", broker.mutual["tls_certificate_file"], "-aes256", "-passout", "pass:sesame"]
    subprocess.run([*encrypt, "-out", key], check=True)
    files = {"tls_certificate_file": broker.mutual["tls_ca_file"], "tls_key_file": key}
    with Memory(**deployment.settings | broker.mutual | files, tls_key_password="sesame") as memory:
        memory.append("s", *said("hello"))
    assert len(deployment.records("events")) == 1
    with pytest.raises(ObsmemError, match="check tls_key_file and tls_key_password"):
        Memory(**deployment.settings | broker.mutual | files)
    with pytest.raises(ObsmemError, match=r"tls_certificate_file|the TLS and SASL settings"):
        Memory(**deployment.settings | broker.mutual | {"tls_certificate_file": None})


def test_the_checks_create_nothing_and_say_how_to_mend_too_few_replicas(deployment):
    settings = Settings(**deployment.settings)
    [missing] = asyncio.run(check_topics(settings))
    assert "do not exist" in missing.problem and asyncio.run(backlog(settings)) == []
    with Memory(**deployment.settings) as memory:
        memory.append("s", *said("one", "two"))
    assert asyncio.run(check_topics(settings)) == []
    assert [(each.members, each.records) for each in asyncio.run(backlog(settings))] == [(0, 2), (0, 0), (0, 0), (0, 0)]
    few, lone = asyncio.run(check_topics(settings.model_copy(update={"replicas": 3})))
    assert "replication factor of 1, and not 3" in few.problem and "kafka-reassign-partitions" in few.remedy
    assert "set min.insync.replicas=2" in lone.remedy
