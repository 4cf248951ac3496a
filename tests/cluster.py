"""A real broker and real worker processes, for tests and benchmarks."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import AdminClient

ROOT = Path(__file__).parents[1]


def wait_for(condition, what, seconds=90):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return value


def free_ports(count):
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Broker:
    def __init__(self, folder, **variables):
        self._environment = os.environ | {"KAFKA_DIR": str(folder)} | variables
        self.address = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._script("stop")

    def start(self):
        self.address = self._script("start").splitlines()[-1]

    def kill(self):
        self._script("kill")

    def send_signal(self, number):
        os.kill(int((Path(self._environment["KAFKA_DIR"]) / "pid").read_text()), number)

    def restart(self):
        self._script("restart")

    def _script(self, action):
        command = [ROOT / "scripts/kafka", action]
        return subprocess.run(command, env=self._environment, stdout=subprocess.PIPE, text=True, check=True).stdout


class ThreeBrokers:
    """Each is a controller too. One that is silent for `fence_seconds` loses its partitions; Kafka's default is 9."""

    def __init__(self, folder, fence_seconds=9):
        ports = dict(enumerate(zip(*[iter(free_ports(6))] * 2, strict=True), 1))
        voters = ",".join(f"{node}@127.0.0.1:{controller}" for node, (_, controller) in ports.items())
        self.address = ",".join(f"127.0.0.1:{port}" for port, _ in ports.values())
        self.brokers, cluster_id = {}, f"A{uuid.uuid4().hex[:20]}A"
        Path(folder).mkdir(parents=True, exist_ok=True)
        for node, (port, controller) in ports.items():
            (properties := Path(folder) / f"{node}.properties").write_text(
                f"node.id={node}\ncontroller.quorum.voters={voters}\nbroker.session.timeout.ms={fence_seconds * 1000}\n"
                "offsets.topic.replication.factor=3\noffsets.topic.num.partitions=3\n"
                # Or a broker that has come back would lead nothing for five minutes.
                "leader.imbalance.check.interval.seconds=10\n"
            )
            variables = {"KAFKA_PORTS": f"{port} {controller}", "KAFKA_CLUSTER_ID": cluster_id}
            self.brokers[node] = Broker(Path(folder) / str(node), KAFKA_PROPERTIES=str(properties), **variables)

    def __enter__(self):
        with ExitStack() as undo:
            undo.push(self)
            self._each(Broker.start)
            undo.pop_all()
        return self

    def __exit__(self, *_):
        self._each(Broker.__exit__)

    def restart(self):
        self._each(Broker.restart)

    def leader(self, topic):
        """The broker that leads most of this topic's partitions."""
        leaders = Counter(each.leader for each in self._topics()[topic].partitions.values() if each.leader > 0)
        return self.brokers[leaders.most_common(1)[0][0]]

    def is_in_sync(self):
        return all(len(each.isrs) == 3 for topic in self._topics().values() for each in topic.partitions.values())

    def _topics(self):
        return AdminClient({"bootstrap.servers": self.address, "log_level": 0}).list_topics(timeout=60).topics

    def _each(self, action):
        with ThreadPoolExecutor(3) as pool:  # None finishes starting until a second is there.
            list(pool.map(action, self.brokers.values()))


class SecureBroker(Broker):
    """It also has three listeners with TLS. `tls`, `login` and `mutual` are the settings that reach them."""

    def __init__(self, folder, more_properties=""):
        certificate, keystore, properties = (Path(folder) / name for name in ("ca.pem", "keystore.pem", "more"))
        make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=broker"
        command = [*make.split(), "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", keystore, "-out", certificate]
        subprocess.run(command, capture_output=True, check=True)
        keystore.write_text(keystore.read_text() + certificate.read_text())
        properties.write_text(
            f"ssl.keystore.type=PEM\nssl.keystore.location={keystore}\nsasl.enabled.mechanisms=SCRAM-SHA-512\n"
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config="
            "org.apache.kafka.common.security.scram.ScramLoginModule required;\n"
            "listener.security.protocol.map=CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,MUTUAL:SSL\n"
            f"ssl.truststore.type=PEM\nssl.truststore.location={certificate}\n"
            f"listener.name.mutual.ssl.client.auth=required\n{more_properties}"
        )
        tls, login, mutual = (f"127.0.0.1:{port}" for port in free_ports(3))
        password = uuid.uuid4().hex
        self.tls = {"brokers": tls, "tls_ca_file": str(certificate)}
        self.login = self.tls | {"brokers": login, "sasl_username": "obsmem", "sasl_password": password}
        self.mutual = self.tls | {"brokers": mutual, "tls_certificate_file": str(keystore)}
        super().__init__(
            folder,
            KAFKA_LISTENERS=f"SSL://{tls},SASL_SSL://{login},MUTUAL://{mutual}",
            KAFKA_PROPERTIES=str(properties),
            KAFKA_FORMAT_ARGS=f"--add-scram SCRAM-SHA-512=[name=obsmem,password={password}]",
        )


class Deployment:
    """Topics of its own on a shared broker. Leaving it kills its workers."""

    def __init__(self, address, folder, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        own = {"brokers": address, "topic_prefix": f"t{uuid.uuid4().hex[:8]}.", "data_dir": str(folder)}
        self.settings = own | {"partitions": 3} | settings
        self.workers = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()

    def topic(self, name):
        return self.settings["topic_prefix"] + name

    def environment(self, **settings):
        given = {
            f"OBSMEM_{name.upper()}": json.dumps(value) if isinstance(value, list | dict) else str(value)
            for name, value in (self.settings | settings).items()
        }
        return os.environ | given

    def start_worker(self, *arguments, prelude="", **settings):
        """`prelude` is Python that runs first in the worker, to inject a fault."""
        command = [sys.executable, "-c", f"{prelude}\nfrom obsmem.cli import main\nmain()", "worker", *arguments]
        worker = Worker(command, self.environment(**settings), self.folder / f"worker-{len(self.workers)}.log")
        self.workers.append(worker)
        return worker

    def records(self, topic):
        """All that a topic holds now, read by a client that shares no code with the product."""
        name = self.topic(topic)
        consumer = Consumer({"bootstrap.servers": self.settings["brokers"], "group.id": "reader", **_READER})
        try:
            partitions = consumer.list_topics(name, timeout=30).topics[name].partitions
            consumer.assign([TopicPartition(name, number, -2) for number in partitions])
            records, ended = [], set()
            while len(ended) < len(partitions):
                for record in consumer.consume(10_000, 0.1):
                    if record.error():
                        ended.add(record.partition())
                    else:
                        records.append(record)
            return records
        finally:
            consumer.close()


_READER = {"enable.partition.eof": True, "enable.auto.commit": False, "fetch.wait.max.ms": 10, "log_level": 0}


class Worker:
    def __init__(self, command, environment, log_path):
        self.log_path = log_path
        with log_path.open("w") as log:
            self.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, cwd=ROOT)

    @property
    def log(self):
        return self.log_path.read_text()

    @property
    def is_ready(self):
        log = self.log
        return self.process.poll() is None and log.rfind("worker ready") > log.rfind("worker rebalancing")

    def ready(self):
        wait_for(lambda: self.is_ready or self.process.poll() is not None, "the worker to be ready")
        assert self.process.poll() is None, self.log
        return self

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()
