"""What the tests of a fleet's faults share."""

from confluent_kafka.admin import AdminClient, NewTopic

from obsmem_schemas.limits import RECORD_BYTES
from obsmem_streams.kafka.topics import CONFIGS, UNPARTITIONED
from tests.cluster import wait_for
from tests.operations.support import administer


def said(*texts, session=None):
    return [{"role": "user", "content": text} | ({"session": session} if session else {}) for text in texts]


def heard(memory, session):
    return [entry.content for entry in memory.context(session, timeout=120).tail]


def delete(deployment, *topics):
    names = [deployment.topic(each) for each in topics]
    administer(deployment, "delete_topics", names)
    admin = AdminClient({"bootstrap.servers": deployment.settings["brokers"]})
    wait_for(lambda: admin.list_topics(timeout=30).topics.keys().isdisjoint(names), "the topics to go")


def recreate(deployment, *topics):
    delete(deployment, *topics)
    created = [
        NewTopic(
            deployment.topic(each),
            1 if each in UNPARTITIONED else deployment.settings["partitions"],
            1,
            config={"cleanup.policy": CONFIGS[each]["cleanup.policy"], "max.message.bytes": str(RECORD_BYTES)},
        )
        for each in topics
    ]
    administer(deployment, "create_topics", created)
