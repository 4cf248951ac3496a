from collections.abc import Iterable

from obsmem_processors.sources import sourced


def bounded(sources: Iterable[int]) -> tuple[int, ...]:
    return sourced(sources)["sources"]
