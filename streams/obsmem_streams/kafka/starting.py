"""What a worker does before it starts its roles."""

from contextlib import AsyncExitStack

from obsmem_processors.intake.admit import Intake
from obsmem_streams.archive import Archive
from obsmem_streams.files.reader import FileReader
from obsmem_streams.kafka.checks import placement_faults, refuse, setting_faults
from obsmem_streams.kafka.cluster import Cluster
from obsmem_streams.kafka.identity import Identities
from obsmem_streams.kafka.mending import take_into_use
from obsmem_streams.kafka.opening import open_topics
from obsmem_streams.kafka.publisher import Publisher
from obsmem_streams.kafka.services import Services
from obsmem_streams.settings import Settings


async def open_services(settings: Settings, stack: AsyncExitStack) -> Services:
    cluster = await stack.enter_async_context(Cluster(settings))
    topics = await open_topics(settings, cluster, with_plain=True)
    refuse([*await setting_faults(settings, cluster), *await placement_faults(settings, cluster)])
    publisher = Publisher(settings)
    stack.push_async_callback(publisher.stop)
    await publisher.start()
    archive = Archive(settings, topics.deployment)
    files = FileReader(settings)
    stack.callback(files.close)
    services = Services(
        settings, topics, cluster, Identities(cluster), publisher, archive, Intake(settings, files.read)
    )
    return await take_into_use(services)
