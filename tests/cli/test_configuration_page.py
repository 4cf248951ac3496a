import re
from pathlib import Path

import typer.main
from pydantic import SecretStr

from obsmem.cli import make_app
from obsmem_processors.recall import MOST_HITS, PAGE_BYTES
from obsmem_schemas import limits
from obsmem_streams.settings import Settings

SETTINGS, COMMANDS, LIMITS = re.split(
    r"^## .*", (Path(__file__).parents[2] / "docs/configuration.md").read_text(encoding="utf-8"), flags=re.M
)[1:]


def spelt(default):
    if isinstance(default, SecretStr):
        default = default.get_secret_value()
    if default in (None, ""):
        return "none"
    if isinstance(default, bool):
        return f"`{default}`".lower()
    return f"{default:,}" if isinstance(default, int | float) else f"`{default}`"


def test_every_setting_is_there_with_its_default():
    documented = re.findall(r"^\| `(\w+)` \| (.+?) \|", SETTINGS, flags=re.M)
    assert sorted(documented) == sorted((name, spelt(field.default)) for name, field in Settings.model_fields.items())


def test_every_command_is_there_with_flags_that_it_has():
    commands = typer.main.get_command(make_app()).commands
    usages = re.findall(r"`obsmem ([a-z-]+)([^`]*)`", COMMANDS)
    assert {name for name, _ in usages} == set(commands)
    for name, rest in usages:
        command = commands[name].commands[rest.split()[0]] if hasattr(commands[name], "commands") else commands[name]
        assert set(re.findall(r"--[a-z-]+", rest)) <= {flag for each in command.params for flag in each.opts}


def test_the_limits_are_those_of_the_code():
    stated = [
        f"{limits.NESTING_LEVELS} levels",
        f"{limits.NAME_CHARS} characters",
        limits.CALLS_PER_EVENT,
        f"{limits.CONTENT_BYTES // 1024} KiB",
        f"{MOST_HITS} hits",
        f"{PAGE_BYTES:,} bytes",
    ]
    assert [limit for limit in stated if f"| {limit} |" not in LIMITS] == []
