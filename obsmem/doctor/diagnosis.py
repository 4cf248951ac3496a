"""What one check found."""

from typing import Literal

from obsmem_schemas.base import Value

CheckedPart = Literal["server", "storage", "brokers", "topics", "workers", "archive", "index", "model"]


class Diagnosis(Value):
    part: CheckedPart
    status: Literal["ok", "warning", "fault"]
    """With a warning, obsmem works for now."""
    found: str
    remedy: str | None = None


def ok(part: CheckedPart, found: str) -> Diagnosis:
    return Diagnosis(part=part, status="ok", found=found)


def warning(part: CheckedPart, found: object, remedy: str) -> Diagnosis:
    return Diagnosis(part=part, status="warning", found=str(found), remedy=remedy)


def fault(part: CheckedPart, found: object, remedy: str) -> Diagnosis:
    return Diagnosis(part=part, status="fault", found=str(found), remedy=remedy)
