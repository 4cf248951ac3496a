"""The Python on the integrations page runs. test_vercel.py runs its JavaScript."""

import agents
import pytest

from tests.docs import code_blocks


@pytest.mark.parametrize("code", code_blocks("docs/integrations.md", "python"), ids=lambda code: code.split()[1])
def test_a_code_block_records_its_conversation(code, model, memory, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.origin)
    for key in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(key, "none")
    agents.set_tracing_disabled(True)
    model.steps = ["It is the pool."]
    exec(code, {})
    said = [entry.content for entry in memory.context("checkout").tail if entry.content]
    assert said == ["Why is checkout slow?", "It is the pool."]
