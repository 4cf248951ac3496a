"""A block is encoded once, and its bytes are set into the records that hold it."""

import json
from datetime import UTC, datetime

import pytest

from obsmem_processors.blocks import references_block
from obsmem_schemas.context import Log
from obsmem_schemas.jobs import Observed, ReflectorJob
from obsmem_schemas.observations import Block

NOW = datetime(2026, 3, 2, 9, tzinfo=UTC)
BLOCKS = (references_block("1-4", 1, 4, NOW), references_block("5-5", 5, 5, NOW))


@pytest.mark.parametrize(
    "record",
    [
        Log(session='a "session" é'),
        Log(session="s", blocks=BLOCKS),
        Observed(session="s", time=NOW, block=BLOCKS[0], tail_tokens=1),
        ReflectorJob(session="s", time=NOW, id="0.1", generation=0, blocks=BLOCKS, max_tokens=1),
    ],
)
def test_a_record_with_blocks_reads_as_if_it_were_encoded_whole(record):
    assert json.loads(record.to_json()) == record.model_dump(mode="json", exclude_none=True)
    assert type(record).model_validate_json(record.to_json()) == record


def test_a_changed_copy_of_a_block_does_not_keep_its_bytes():
    BLOCKS[0].to_json()
    assert Block.model_validate_json(BLOCKS[0].model_copy(update={"text": "erased"}).to_json()).text == "erased"
