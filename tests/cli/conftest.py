import json
import sys
from dataclasses import dataclass

import pytest
import structlog

from obsmem.cli import main


@dataclass
class Ran:
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


@pytest.fixture
def obsmem(monkeypatch, capfd, tmp_path):
    """Runs the command in this process, in a folder of its own."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b""):
        (tmp_path / "stdin").write_bytes(stdin)
        monkeypatch.setattr(sys, "argv", ["obsmem", *map(str, arguments)])
        with (tmp_path / "stdin").open() as stream, pytest.raises(SystemExit) as ended:
            monkeypatch.setattr(sys, "stdin", stream)
            main()
        return Ran(ended.value.code, *capfd.readouterr())

    yield run
    structlog.reset_defaults()


@pytest.fixture
def send(obsmem):
    """Sends events on standard input. Each is from the user of session `s`, unless it says otherwise."""

    def run(*events, flags=()):
        lines = (json.dumps({"session": "s", "role": "user"} | event) for event in events)
        return obsmem("send", "-", *flags, stdin="\n".join(lines).encode())

    return run
