"""Writes schemas/json/*.json and schemas/asyncapi.json from the pydantic models.

python scripts/generate_schemas.py
"""

import json
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core.core_schema import ModelSchema

from obsmem_schemas.context import Entries, Log, Usage
from obsmem_schemas.documents import Card, Filing
from obsmem_schemas.entries import Entry
from obsmem_schemas.epochs import Epoch
from obsmem_schemas.erasure import Scrubbed, ScrubJob, Traced, TraceJob
from obsmem_schemas.events import Command, DeadLetter, Event, Staged
from obsmem_schemas.feed import FeedItem
from obsmem_schemas.jobs import Observed, ObserverJob, Reflected, ReflectorJob, SweepJob, Swept
from obsmem_schemas.journal import Arrival, Tick
from obsmem_schemas.observations import Block
from obsmem_schemas.state import Head, SeenPage
from obsmem_schemas.thresholds import Thresholds
from obsmem_schemas.transfer import ExportLine
from obsmem_streams.kafka.topics import AFTER_HEADER, THRESHOLDS_HEADER, TYPE_HEADER

FOLDER = Path(__file__).parents[1] / "schemas"

Json = dict[str, Any]
Model = type[BaseModel]


class Topic(NamedTuple):
    description: str
    key: str
    records: list[Model]
    receivers: tuple[str, ...] = ()
    senders: tuple[str, ...] = ()
    """The roles of `obsmem worker` that read and write it."""


TOPICS = {
    "events": Topic(
        "What producers send. It is the only topic that is not redacted.",
        "The session, which keeps its records in order.",
        [Event, Command, Staged],
        receivers=("intake",),
    ),
    "journal": Topic(
        "A session's only input: entries, commands, job results and clock ticks.",
        "The session.",
        [Arrival, Tick, Observed, Reflected, Swept, Traced, Scrubbed],
        receivers=("sessions",),
        senders=("intake", "sessions", "jobs"),
    ),
    "context": Topic(
        "What agents read. Compacted: a record with no value deletes its key. A session stays in one partition.",
        "SESSION/TYPE/NUMBER. A session may hold slashes, so split from the right.",
        [Log, Entries, Card, Usage],
        senders=("sessions",),
    ),
    "feed": Topic(
        "Each new thing, once. A record with no value deletes an item that was erased.",
        "The item's id.",
        [FeedItem],
        senders=("sessions",),
    ),
    "observer-jobs": Topic(
        "Runs of entries to archive and observe.",
        "The session.",
        [ObserverJob],
        receivers=("jobs",),
        senders=("sessions",),
    ),
    "reflector-jobs": Topic(
        "Logs to reorganise, and erased sessions to sweep from the archive.",
        "The session.",
        [ReflectorJob, SweepJob, TraceJob, ScrubJob],
        receivers=("jobs",),
        senders=("sessions",),
    ),
    "dead-letters": Topic(
        "Records that could not be taken, with the reason.",
        "The record's position, which a replay may repeat.",
        [DeadLetter],
        senders=("intake", "sessions", "jobs"),
    ),
    "sessions-changelog": Topic(
        "Internal: the sessions' state. Compacted: a record with no value deletes its key.",
        "SESSION/KIND/NUMBER, where the kind is head, log, block, entry, result or seen.",
        [Head, Log, Block, Entry, Observed, SeenPage, Filing],
        receivers=("sessions",),
        senders=("sessions",),
    ),
    "epochs": Topic(
        "Internal: a number for each id that a topic has had. Compacted.",
        "TOPIC/ID.",
        [Epoch],
        senders=("intake", "sessions", "jobs"),
    ),
}
_TYPE_HEADERS: dict[Model, str] = {Command: "command", Staged: "staged"}


class _Wire(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        """Python fills `type` in, but readers go by it, so every record must have it."""
        described = super().model_schema(schema)
        if "const" in described["properties"].get("type", {}):
            described["required"] = ["type", *described.get("required", [])]
        return described


def files() -> dict[Path, str]:
    models = list(dict.fromkeys([*(model for topic in TOPICS.values() for model in topic.records), Thresholds]))
    documents = {FOLDER / "asyncapi.json": _asyncapi(models)}
    for model in dict.fromkeys([*models, *get_args(get_args(ExportLine)[0])]):
        name = re.sub(r"\B(?=[A-Z])", "-", model.__name__).lower()
        schema = {"$schema": _Wire.schema_dialect} | model.model_json_schema(schema_generator=_Wire)
        documents[FOLDER / "json" / f"{name}.json"] = schema
    return {path: json.dumps(document, indent=2) + "\n" for path, document in documents.items()}


def _asyncapi(models: list[Model]) -> Json:
    _, schemas = models_json_schema(
        [(model, "validation") for model in models], ref_template="#/components/schemas/{model}", schema_generator=_Wire
    )
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "obsmem",
            "version": version("obsmem"),
            "description": "The topics of `obsmem worker`. The setting `topic_prefix` replaces `obsmem.`.",
        },
        "defaultContentType": "application/json",
        "channels": {
            name: {
                "address": f"obsmem.{name}",
                "description": topic.description,
                "messages": {model.__name__: _message(name, topic, model) for model in topic.records},
            }
            for name, topic in TOPICS.items()
        },
        "operations": {
            f"{role}-{action}-{name}": {"action": action, "channel": {"$ref": f"#/channels/{name}"}}
            for name, topic in TOPICS.items()
            for action, roles in (("receive", topic.receivers), ("send", topic.senders))
            for role in roles
        },
        "components": {"schemas": schemas["$defs"]},
    }


def _message(name: str, topic: Topic, model: Model) -> Json:
    message: Json = {
        "payload": {"$ref": f"#/components/schemas/{model.__name__}"},
        "bindings": {"kafka": {"key": {"type": "string", "description": topic.key}}},
    }
    return message | {"headers": _event_headers(_TYPE_HEADERS.get(model))} if name == "events" else message


def _event_headers(kind: str | None) -> Json:
    thresholds = {
        "type": "string",
        "contentMediaType": "application/json",
        "description": "Some fields of Thresholds, as JSON. They win over the worker's settings.",
    }
    if kind is None:
        others = {"not": {"enum": list(_TYPE_HEADERS.values())}, "description": "An event needs none."}
        return {"type": "object", "properties": {TYPE_HEADER: others, THRESHOLDS_HEADER: thresholds}}
    properties = {TYPE_HEADER: {"const": kind}, THRESHOLDS_HEADER: thresholds}
    if kind == "command":
        properties[AFTER_HEADER] = thresholds | {"description": "Where each partition ended before it, as a JSON list."}
    return {"type": "object", "required": [TYPE_HEADER], "properties": properties}


if __name__ == "__main__":
    for old in FOLDER.glob("json/*.json"):
        old.unlink()
    for path, text in files().items():
        path.write_text(text, newline="\n")
