from dataclasses import fields
from typing import get_args

from obsmem_schemas.context import ContextRecord
from obsmem_schemas.jobs import Job
from obsmem_schemas.journal import JournalRecord
from obsmem_streams.kafka.topics import Topic, Topics
from scripts.generate_schemas import FOLDER, TOPICS, files


def test_the_contracts_are_those_of_the_models():
    stored = {path: path.read_text() for path in [FOLDER / "asyncapi.json", *FOLDER.glob("json/*")]}
    generated = files()
    stale = sorted(path.name for path in stored | generated if stored.get(path) != generated.get(path))
    assert stale == [], "run `python scripts/generate_schemas.py`"


def test_every_topic_and_record_type_is_described():
    assert set(TOPICS) == {field.name.replace("_", "-") for field in fields(Topics) if field.type is Topic}
    unions = [(JournalRecord, ["journal"]), (ContextRecord, ["context"]), (Job, ["observer-jobs", "reflector-jobs"])]
    for union, topics in unions:
        assert {model for name in topics for model in TOPICS[name].records} == set(get_args(get_args(union)[0]))
