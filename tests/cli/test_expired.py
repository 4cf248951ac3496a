from datetime import UTC, datetime, timedelta

import pytest

from obsmem import Memory
from tests.operations.support import LONG_LOG


@pytest.mark.parametrize("is_observed", [False, True])
def test_grep_says_how_many_originals_have_expired(obsmem, tmp_path, is_observed):
    with Memory() as memory:
        memory.append("s", {"role": "tool", "content": LONG_LOG})
        if is_observed:
            memory.flush("s")
        assert memory.recall("s", grep="zebra").expired == 0
        memory._backend._archive.expire(datetime.now(UTC) + timedelta(hours=1))
        memory.append("s", {"role": "user", "content": "A later message."})
        assert [memory.recall("s", entry, grep="zebra").expired for entry in (None, 1, 2)] == [1, 1, 0]
    assert "The originals of 1 entry have expired" in obsmem("recall", "s", "--grep", "zebra").err
