import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.integrations.scripted_agent import Call, ScriptedAgent

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(name, folder, **environment):
    command = [sys.executable, EXAMPLES / name]
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_triage_recalls_the_last_decision_and_finds_its_fix_from_another_session(tmp_path):
    printed = run("sre_triage.py", tmp_path)
    assert "a script stands in" in printed
    assert "not to fail over for LedgerReplicaLag, because the lag comes from the nightly export" in printed
    found = printed.partition("One search found:")[2]
    assert "== prod/payments" in found and re.search("How it ended: .*EXPORT_FROM_SNAPSHOT=true", found)


def test_each_reader_of_the_fleet_answers_from_its_own_contracts(tmp_path):
    printed = run("document_fleet.py", tmp_path)
    answers = re.findall(r"supplier-(\d+): (\d+) days of notice, on page 4", printed)
    assert answers == [(str(n), str(30 + 5 * n)) for n in range(1, 7)]
    assert printed.count("delivery-note.pdf cannot be read: it is a scan") == 6
    cards = re.findall(r"(?m)^(\S+), version (\d)", printed)
    assert cards == [("audit.docx", "1"), ("contract.pdf", "2"), ("prices.xlsx", "1")]
    assert "Hits for the erased salary: 0" in printed
    read, held = (int(each.replace(",", "")) for each in re.findall(r"\d+,\d+", printed)[-2:])
    assert held < read * 0.75


def test_the_assistant_has_the_format_in_a_new_thread(tmp_path):
    assert "three bullet points, with amounts in euros and no charts" in run("assistant.py", tmp_path)


def test_a_model_answers_when_one_is_set(tmp_path):
    """The server is scripted. What it tells the Observer is refused, so the extractive observations are used."""
    replies = [Call("recall", {"entry": 1}), "Here are three bullet points."]
    with ScriptedAgent() as model:
        model.steps = [lambda request: replies.pop(0) if "tools" in request else '{"observations": []}'] * 100
        printed = run("assistant.py", tmp_path, OBSMEM_MODEL="scripted", OPENAI_BASE_URL=model.url, OPENAI_API_KEY="no")
    assert printed.startswith("Answers come from scripted.") and "Here are three bullet points." in printed
    first, second = (request["messages"] for request in model.requests if "tools" in request)
    assert "amounts in euros" in json.dumps(first) and "amounts in euros" in second[-1]["content"]
