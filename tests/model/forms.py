"""Extractors that a worker can import."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field, field_validator


class Incident(BaseModel):
    service: str
    cause: str = Field(description="The root cause")
    fix: str
    owner: str
    severity: Literal["minor", "major"]


class Party(BaseModel):
    name: str
    country: str


class Contract(BaseModel):
    parties: list[Party]
    term_months: int = Field(gt=0)
    starts: date
    code: str

    @field_validator("code")
    @classmethod
    def _in_capitals(cls, code):
        if not code.isupper():
            raise ValueError("a code is in capitals")
        return code
