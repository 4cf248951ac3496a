"""What an operator has at hand: the command, a Kafka client of their own, and HTTP."""

import json
import subprocess
import sys
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, build_opener

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic
from prometheus_client.parser import text_string_to_metric_families

LONG_LOG = "\n".join(f"2026-03-02T09:15:00Z INFO request {number} served in {number % 97}ms" for number in range(900))
"""Enough to be digested, so that its original goes to the archive."""


def start(deployment, *arguments, **settings):
    command = [sys.executable, "-m", "obsmem", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=deployment.environment(**settings), **pipes)


def finish(process):
    try:
        output = process.communicate(timeout=120)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, *output)


def obsmem(deployment, *arguments, **settings):
    return finish(start(deployment, *arguments, **settings))


def one_line(result):
    """The message of a command that failed."""
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1), result
    return result.stderr


def produce(deployment, topic, *records, **options):
    """Each record is a key and a value, which is sent as JSON unless it is bytes."""
    producer = Producer({"bootstrap.servers": deployment.settings["brokers"]})
    for key, value in records:
        producer.produce(
            deployment.topic(topic), value if isinstance(value, bytes) else json.dumps(value), key, **options
        )
    assert not producer.flush(60)


def administer(deployment, action, changes):
    admin = AdminClient({"bootstrap.servers": deployment.settings["brokers"]})
    for change in getattr(admin, action)(changes).values():
        change.result(60)


def create_topic(deployment, name, partitions, config=None):
    administer(deployment, "create_topics", [NewTopic(deployment.topic(name), partitions, 1, config=config or {})])


def get(address, path):
    """The status and the body, or no status if nothing listens."""
    try:
        with build_opener(ProxyHandler({})).open(f"http://{address}{path}", timeout=30) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()
    except URLError:
        return None, ""


def metric(address, name, **labels):
    """The sum of the samples that have these labels."""
    samples = (
        each for family in text_string_to_metric_families(get(address, "/metrics")[1]) for each in family.samples
    )
    return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())
