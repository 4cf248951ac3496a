import pytest

from obsmem import Memory


@pytest.fixture
def memory(tmp_path):
    with Memory(data_dir=tmp_path) as memory:
        yield memory
