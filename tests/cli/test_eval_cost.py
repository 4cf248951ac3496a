import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

TRANSCRIPT = json.dumps([{"role": "user", "content": "one two three"}, {"role": "assistant", "content": "four"}])
LONG_SYSTEM = TRANSCRIPT.replace("one", "word " * 2_000).replace("user", "system")


def test_the_table_the_figures_and_the_plot(obsmem):
    Path("chat.json").write_text(TRANSCRIPT)
    ran = obsmem("eval", "cost", "chat.json", "--plot", "cost.svg")
    assert ran.code == 0 and ran.out.startswith("A simulation") and "compaction, no cache" in ran.out
    assert len(ElementTree.parse("cost.svg").findall("{*}polyline")) == 10
    figures = obsmem("eval", "cost", "chat.json", "--json", "--input-price", 1e6, "--cache-seconds", "inf").json()
    assert figures["strategies"]["full history"]["call_dollars"] == [7 + 5 * 5]
    assert not Path("data").exists()


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("", [], "nothing to price"),
        (TRANSCRIPT, ["--plot", "cost.png"], ".svg"),
        (TRANSCRIPT, ["--read-price", "nan"], "read_price"),
        (LONG_SYSTEM, ["--window-tokens", 1_000], "window is too small"),
        (f"{TRANSCRIPT}\n{{broken", [], "line 2"),
    ],
    ids=range(5),
)
def test_bad_input_is_one_line(obsmem, content, flags, cause):
    Path("chat.json").write_text(content)
    ran = obsmem("eval", "cost", "chat.json", *flags)
    assert (ran.code, ran.err.count("\n")) == (1, 1) and cause in ran.err
