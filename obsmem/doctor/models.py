"""Makes one tiny call to each model that is set."""

import asyncio
from collections.abc import Iterator

from obsmem.doctor.diagnosis import Diagnosis, fault, ok, warning
from obsmem_processors.model.client import Misconfigured, ModelFailed
from obsmem_schemas.errors import ObsmemError
from obsmem_streams.settings import Settings


def examine(settings: Settings) -> Iterator[Diagnosis]:
    if not settings.has_model:
        yield ok("model", "none is set here, so this process would observe extractively")
    for model in dict.fromkeys(filter(None, (settings.model, settings.reflector_model))):
        try:
            asyncio.run(_call(settings, model))
        except (Misconfigured, ObsmemError) as error:
            yield fault("model", error, "Check `model`, OPENAI_API_KEY and OPENAI_BASE_URL.")
        except ModelFailed as error:
            yield fault("model", error, "Check its server and OPENAI_BASE_URL. Until it answers, jobs go without it.")
        else:
            yield ok("model", f"{model} answers")
    if settings.embedding_model:
        yield _embeddings(settings)


async def _call(settings: Settings, model: str) -> None:
    from obsmem_streams.model.client import Endpoint  # The SDK is slow to load.

    endpoint = Endpoint(settings)
    try:
        await endpoint.client(model).check()
    finally:
        await endpoint.close()


def _embeddings(settings: Settings) -> Diagnosis:
    from obsmem_streams.search.meaning import Meaning
    from obsmem_streams.search.sqlite import SqliteIndex

    try:
        Meaning(settings, SqliteIndex(None)).check()
    except ObsmemError as error:
        return warning("model", error, "Check `embedding_url` and its key. Until then, search ranks by words alone.")
    return ok("model", f"{settings.embedding_model} gives embeddings")
