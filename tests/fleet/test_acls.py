"""The ACLs that docs/operations.md lists are enough, on a broker that enforces them."""

import asyncio
import re

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
)

from obsmem import Memory
from obsmem_schemas.errors import ObsmemError
from obsmem_streams.kafka.checks import backlog, check_topics
from obsmem_streams.settings import Settings
from tests.cluster import ROOT, Deployment, SecureBroker, wait_for
from tests.kafka.support import said
from tests.operations.support import LONG_LOG, create_topic, obsmem, produce

pytestmark = pytest.mark.slow

# The tests' own clients are anonymous. The worker shows a certificate, and the client logs in.
ENFORCING = (
    "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer\nsuper.users=User:ANONYMOUS\n"
)
PRINCIPALS = {"Worker": "User:CN=broker", "Client": "User:obsmem", "`obsmem doctor`": "User:obsmem"}


def allow(deployment, who):
    manual = (ROOT / "docs/operations.md").read_text(encoding="utf-8")
    bindings = [
        AclBinding(
            ResourceType[kind.upper()],
            deployment.topic(name.removeprefix("obsmem.").removesuffix("*")),
            ResourcePatternType.PREFIXED if name.endswith("*") else ResourcePatternType.LITERAL,
            PRINCIPALS[who],
            "*",
            AclOperation[re.sub(r"\B([A-Z])", r"_\1", operation).upper()],
            AclPermissionType.ALLOW,
        )
        for kind, names, operations in re.findall(rf"^\| {who}[^|]* \| (Topic|Group)s? (.+) \| (.+) \|$", manual, re.M)
        for name in re.findall("`(.+?)`", names)
        for operation in operations.split(", ")
    ]
    admin = AdminClient({"bootstrap.servers": deployment.settings["brokers"]})
    for created in admin.create_acls(bindings).values():
        created.result(60)


def test_the_listed_acls_are_enough_and_a_missing_one_is_named(java, tmp_path):
    (tmp_path / "broker").mkdir()
    with SecureBroker(tmp_path / "broker", ENFORCING) as broker, Deployment(broker.address, tmp_path) as deployment:
        with pytest.raises(ObsmemError, match="this login may not use topic"):
            Memory(**deployment.settings | broker.login)
        allow(deployment, "Worker")
        allow(deployment, "Client")
        create_topic(deployment, "plain_topic", 1)
        worker = deployment.start_worker(**broker.mutual, plain_topic=deployment.topic("plain_topic")).ready()
        produce(deployment, "plain_topic", ("s", b"ERROR the disk is full"))
        produce(deployment, "events", ("s", b"not JSON"))
        with Memory(**deployment.settings | broker.login) as memory:
            memory.append("s", *said("Never restart the ledger."), {"role": "tool", "content": LONG_LOG})
            memory.flush("s")
            assert memory.stats("s").observed_through == 3
            assert memory.search("ledger").hits and next(iter(memory.feed()))
            assert memory.erase("s", entry=1) == 1
            memory.forget("s")
        assert "not JSON" in obsmem(deployment, "dead-letters", **broker.login).stdout
        allow(deployment, "`obsmem doctor`")
        doctor = Settings(**deployment.settings | broker.login)
        wait_for(lambda: asyncio.run(check_topics(doctor)) == [], "the ACLs to reach the broker")
        assert [each.members for each in asyncio.run(backlog(doctor))] == [1, 1, 1, 1]
        assert worker.stop() == 0
        assert "uthoriz" not in worker.log
