import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """No test reads the developer's memory or reaches a real model."""
    for name in list(os.environ):
        if name.startswith(("OBSMEM_", "OPENAI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("OBSMEM_DATA_DIR", str(tmp_path / "data"))
