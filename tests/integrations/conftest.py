import pytest

from obsmem import Memory
from tests.integrations.scripted_agent import ScriptedAgent

pytest.register_assert_rewrite("tests.integrations.long_loop")


@pytest.fixture(autouse=True)
def _no_tracing(monkeypatch):
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")


@pytest.fixture
def memory(_own_environment):
    with Memory() as memory:
        yield memory


@pytest.fixture
def model():
    with ScriptedAgent() as model:
        yield model
