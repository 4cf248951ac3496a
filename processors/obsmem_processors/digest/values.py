from collections.abc import Sequence

from obsmem_processors.digest.contrast.numbers import sizes


def quantities(values: Sequence[str]) -> list[tuple[float, str]]:
    return [(size, value) for value, size in sizes(set(values)).items()] if values else []
