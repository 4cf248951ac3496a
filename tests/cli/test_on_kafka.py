import json

from confluent_kafka import Producer

from obsmem.cli import send as send_command
from tests.cluster import wait_for


def test_sending_the_demo_and_dead_letters(obsmem, send, deployment, monkeypatch):
    for name, value in deployment.environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(send_command, "_PATIENCE_SECONDS", 0.2)
    early = send({"content": "Sent before any worker ran."})
    assert early.code == 0 and "no worker has taken them yet" in early.err

    producer = Producer({"bootstrap.servers": deployment.settings["brokers"]})
    producer.produce(deployment.topic("events"), json.dumps({"session": "s", "role": "robot", "content": "x"}), "s")
    assert producer.flush(30) == 0
    deployment.start_worker().ready()
    demo = obsmem("demo")
    assert demo.code == 0 and "reflects" in demo.out and "how it ended" in demo.out and "(not kept)" not in demo.out
    assert send({"content": "And after."}, flags=["--flush"]).code == 0
    assert "Sent before any worker ran." in obsmem("recall", "s", "--grep", "worker ran").out
    assert "robot" in wait_for(lambda: obsmem("dead-letters").out, "the dead letter")
    replayed = obsmem("dead-letters", "--replay")
    assert replayed.code == 1 and "role" in replayed.err
