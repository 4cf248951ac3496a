"""`obsmem feed`, `obsmem export` and `obsmem import`."""

import json
import os
import subprocess
import sys

from tests.samples import incident


def test_the_feed_is_json_lines_and_resumes(obsmem, send):
    send(*incident(2), flags=["--flush"])
    items = [json.loads(line) for line in obsmem("feed").out.splitlines()]
    assert {item["type"] for item in items} == {"observation", "state"}
    assert obsmem("feed", "--after", items[-2]["cursor"]).json() == items[-1]
    assert obsmem("feed", "--sessions", "other/*").out == ""


def test_export_and_import(obsmem, send, tmp_path):
    send(*incident(2))
    assert obsmem("export", "*", "s.gz").out == "Exported 1 session with 8 events, 0 observations and 0 documents.\n"
    assert (tmp_path / "s.gz").stat().st_mode & 0o077 == 0
    for arguments, cause in [
        (["import", "s.gz"], "'s' already exists; to erase and replace, import with --replace"),
        (["import", "none.gz"], "none.gz: No such file"),
        (["export", "t*", "t.gz"], "no session matches 't*'"),
        (["export", "*", "none/s.gz"], "none/s.gz: No such file"),
    ]:
        ran = obsmem(*arguments)
        assert ran.code == 1 and cause in ran.err
    assert obsmem("import", "s.gz", "--replace").out.startswith("Imported 1 session with 8 events")
    script = f"'{sys.executable}' -m obsmem export s - | '{sys.executable}' -m obsmem import - --data-dir piped"
    subprocess.run(["sh", "-c", script], env=os.environ, check=True, capture_output=True)
    assert obsmem("context", "s", "--data-dir", "piped").out == obsmem("context", "s").out
