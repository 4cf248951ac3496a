from obsmem_streams.kafka.epochs import to_epochs
from obsmem_streams.kafka.services import Services


async def take_into_use(services: Services) -> None:
    topics = services.topics
    await services.publisher.publish([to_epochs(topics.epochs, each) for each in topics.every if not each.is_recorded])
