"""What is wrong with the topics and how to mend it, for workers and for `obsmem doctor`."""

from collections.abc import Iterable, Iterator
from contextlib import aclosing
from dataclasses import dataclass

from obsmem_schemas.errors import ObsmemError
from obsmem_schemas.limits import RECORD_BYTES
from obsmem_streams.kafka.clients import read_to_end
from obsmem_streams.kafka.cluster import Cluster, Layout
from obsmem_streams.kafka.connection import CONNECT_SECONDS, reaching
from obsmem_streams.kafka.lag import lags
from obsmem_streams.kafka.topics import CO_PARTITIONED, CONFIGS, SAFE_REPLICAS, Topic, names_of, read_row
from obsmem_streams.settings import Settings

_CHECKED_ROWS = 10_000
_START_AFRESH = "Use a new topic_prefix and a new archive; `obsmem export` and `obsmem import` move the sessions."
_READERS = {"intake": "events", "sessions": "journal", "observer-jobs": None, "reflector-jobs": None}


@dataclass(frozen=True)
class Fault:
    problem: str
    remedy: str
    is_fatal: bool = False
    """A worker refuses to start."""


@dataclass(frozen=True)
class Backlog:
    group: str
    members: int
    records: int


async def check_topics(settings: Settings) -> list[Fault]:
    """Creates nothing. Raises `Unavailable` if Kafka does not answer."""
    async with Cluster(settings) as cluster:
        return [*await setting_faults(settings, cluster), *await placement_faults(settings, cluster)]


async def backlog(settings: Settings) -> list[Backlog]:
    """The backlog of each consumer group whose topic exists."""
    found = []
    async with Cluster(settings) as cluster, reaching(settings):
        for role, source in _READERS.items():
            group = settings.topic_prefix + role
            plain = [settings.plain_topic] if role == "intake" and settings.plain_topic else []
            if waiting := await lags(cluster, group, [settings.topic_prefix + (source or role), *plain]):
                found.append(Backlog(group, await cluster.members(group), sum(waiting.values())))
    return found


def refuse(faults: Iterable[Fault]) -> None:
    for fault in faults:
        if fault.is_fatal:
            raise ObsmemError(f"{fault.problem}. {fault.remedy}")


async def setting_faults(settings: Settings, cluster: Cluster) -> list[Fault]:
    names = names_of(settings)
    async with reaching(settings):
        layout = await cluster.describe(names.values())
        configs = await cluster.configs(layout.topics) if layout.topics else {}
    faults = list(partition_faults(names, layout))
    if missing := [name for name in names.values() if name not in layout.topics]:
        faults.append(Fault(f"these topics do not exist: {', '.join(missing)}", "Start a worker, which creates them."))
    if unread := [name for name in layout.topics if name not in configs]:
        return [*faults, Fault(f"cannot read the settings of {', '.join(unread)}", "Allow DescribeConfigs.", True)]
    for short, name in names.items():
        faults += _config_faults(short, name, configs[name]) if name in configs else ()
    return [*faults, *_replica_faults(settings, layout, configs)]


def partition_faults(names: dict[str, str], layout: Layout) -> Iterator[Fault]:
    counts = {
        names[short]: layout.topics[names[short]].partitions
        for short in CO_PARTITIONED
        if names[short] in layout.topics
    }
    if len(set(counts.values())) > 1:
        found = ", ".join(f"{name} has {count}" for name, count in counts.items())
        problem = f"these topics must have the same number of partitions, from the start: {found}"
        yield Fault(problem, "Delete the one that differs, and a worker will create it rightly.", True)


async def placement_faults(settings: Settings, cluster: Cluster) -> list[Fault]:
    """Finds sessions that are on the wrong partition, which is the only sign that partitions were added."""
    name = names_of(settings)["sessions-changelog"]
    async with reaching(settings, 4 * CONNECT_SECONDS):
        if not (described := (await cluster.describe([name])).topics.get(name)):
            return []
        changelog, checked = Topic(name, described.partitions), 0
        async with aclosing(read_to_end(settings, name, dict.fromkeys(range(changelog.partitions), 0))) as batches:
            while checked < _CHECKED_ROWS and (records := await anext(batches, None)):
                checked += len(records)
                for record in records:
                    found = read_row(record.key, None) if record.value else None
                    if found and changelog.partition_of(found[0]) != record.partition:
                        problem = f"the number of partitions of {name} has changed, which would split sessions"
                        return [Fault(problem, _START_AFRESH, True)]
    return []


def _config_faults(short: str, name: str, config: dict[str, str]) -> Iterator[Fault]:
    wanted = CONFIGS[short]
    if {*(policy := config["cleanup.policy"]).replace(" ", "").split(",")} != {*wanted["cleanup.policy"].split(",")}:
        problem = f"topic {name} has cleanup.policy={policy}, which would lose data"
        yield Fault(problem, f"With kafka-configs.sh, set it to {wanted['cleanup.policy']}.", True)
    if short not in ("events", "epochs") and int(config["max.message.bytes"]) < RECORD_BYTES:
        problem = f"topic {name} needs max.message.bytes of at least {RECORD_BYTES}"
        yield Fault(problem, "Raise it with kafka-configs.sh.", True)


def _replica_faults(settings: Settings, layout: Layout, configs: dict[str, dict[str, str]]) -> Iterator[Fault]:
    wanted = settings.replicas or min(SAFE_REPLICAS, layout.brokers)
    least = {name: int(config.get("min.insync.replicas", 2)) for name, config in configs.items()}
    if few := [name for name, topic in layout.topics.items() if topic.replicas < wanted]:
        replicas = min(layout.topics[name].replicas for name in few)
        yield Fault(
            f"these topics have a replication factor of {replicas}, and not {wanted}: {', '.join(few)}",
            "Add replicas with kafka-reassign-partitions.sh, or set `replicas` if fewer are meant.",
        )
    if wanted >= SAFE_REPLICAS and (lone := [name for name in configs if least[name] < 2]):
        yield Fault(
            f"with min.insync.replicas=1, losing one broker can lose acknowledged writes to {', '.join(lone)}",
            "Once they have three replicas, set min.insync.replicas=2 with kafka-configs.sh.",
        )
    if unclean := [name for name, config in configs.items() if config.get("unclean.leader.election.enable") == "true"]:
        yield Fault(
            f"a replica that lacks acknowledged writes may become the leader of {', '.join(unclean)}",
            "Set unclean.leader.election.enable=false with kafka-configs.sh.",
        )
    if stuck := [name for name, topic in layout.topics.items() if topic.in_sync < min(least[name], topic.replicas)]:
        yield Fault(f"too few replicas are in sync to write to {', '.join(stuck)}", "Start the brokers that are down.")
    elif behind := [name for name, topic in layout.topics.items() if topic.in_sync < topic.replicas]:
        yield Fault(f"some replicas are out of sync in {', '.join(behind)}", "Look for a broker that is down or slow.")
