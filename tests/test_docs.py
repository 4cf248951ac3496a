"""The manual's examples run, and its links lead somewhere. The integrations page has tests of its own."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from obsmem_processors.digest import digest
from obsmem_processors.intake.parse import parse_event
from tests.docs import PAGES, code_blocks
from tests.samples import incident, service_log

NEEDLE = "ERROR timeout while renewing lease 4f2a"


def shell(script, folder):
    """What the commands print, up to the one that would start a server."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["sh", "-ec", script.partition("obsmem serve")[0]]
    return subprocess.check_output(command, cwd=folder, env=os.environ | {"PATH": path}, text=True)


def test_the_readmes_before_and_after():
    clocks = (f"08:{n // 100:02}:{n % 100 * 60 // 100:02}" for n in range(6000))
    lines = [f"{clock} INFO GET /cart/{n} 200 in {20 + n % 30}ms" for n, clock in enumerate(clocks)]
    lines[4200] = "08:42:00 ERROR table orders is locked by job refund-backfill"
    (code,) = code_blocks("README.md", "python")
    names = {"logs": "\n".join(lines)}
    exec(code, names)
    names["memory"].close()
    before, after = code_blocks("README.md", "text")
    assert before.splitlines() == [*lines[:2], f"... {len(lines) - 2:,} more lines"]
    assert after in names["messages"][-1]["content"]


def test_the_readmes_commands(tmp_path):
    (tmp_path / "build.log").write_text(service_log(2_000, NEEDLE))
    (tmp_path / "chat.json").write_text(json.dumps(incident(1)))
    (tmp_path / "contracts").mkdir()
    (tmp_path / "contracts/lease.txt").write_text("The notice period is 30 days.")
    printed = shell(code_blocks("README.md", "sh")[-1], tmp_path)
    assert NEEDLE in printed
    assert "lost its lease on shard 0" in printed
    assert "The notice period is 30 days." in printed.partition("== chat")[2]


def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names, printed = {}, []
    for code in code_blocks("docs/tutorial.md", "python"):
        exec(code, names)
        printed.append(capsys.readouterr().out.rstrip())
    assert [each for each in printed if each] == [shown.rstrip() for shown in code_blocks("docs/tutorial.md", "text")]
    assert "refund-backfill" in shell(code_blocks("docs/tutorial.md", "sh")[-1], tmp_path).partition("== prod/")[2]


def test_the_example_event_is_valid():
    (event,) = code_blocks("docs/topics.md", "json")
    assert parse_event(event.encode(), 1_000).call_id == "c7"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], path


def test_the_example_digester():
    (code,) = code_blocks("docs/digest.md", "python")
    exec(code, {})
    log = service_log(2_000)
    assert digest(log, tool="terraform_plan").text.splitlines() == log.splitlines()[-20:]
