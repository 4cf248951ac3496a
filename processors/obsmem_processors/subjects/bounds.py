"""Keeps states small enough for the records that carry them."""

from collections.abc import Sequence
from itertools import accumulate, takewhile
from typing import TypeVar

from obsmem_schemas.base import Value

_Part = TypeVar("_Part", bound=Value)


def last_within(parts: Sequence[_Part], most_bytes: int) -> Sequence[_Part]:
    sizes = accumulate(len(each.to_json()) for each in reversed(parts))
    return parts[len(parts) - sum(1 for _ in takewhile(lambda size: size <= most_bytes, sizes)) :]
