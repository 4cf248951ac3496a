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


def test_the_readmes_agent():
    (code,) = code_blocks("README.md", "python")
    names = {"logs": service_log(2_000, NEEDLE)}
    exec(code, names)
    names["memory"].close()
    assert NEEDLE in json.dumps(names["messages"])


def test_the_readmes_commands(tmp_path):
    (tmp_path / "build.log").write_text(service_log(2_000, NEEDLE))
    (tmp_path / "chat.json").write_text(json.dumps([*incident(1), {"role": "user", "content": "Is it a timeout?"}]))
    script = code_blocks("README.md", "sh")[1].partition("obsmem serve")[0]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    ran = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True, check=True
    )
    for expected in (NEEDLE, "lost its lease on shard 0", "1: Is it a timeout?"):
        assert expected in ran.stdout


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
