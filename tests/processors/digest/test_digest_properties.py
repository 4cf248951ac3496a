import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from obsmem_processors.digest import custom, digest, findings, register_digester, shape_of
from obsmem_processors.tokens import count_tokens

PARTS = [
    *("2026-03-02T09:00:00Z ", "ERROR ", "INFO ", "failed ", "status=500 ", "took=12ms ", "The buyer shall pay. ", "7"),
    *(
        "\n",
        "\n",
        "\n",
        "  ",
        ",",
        "\t",
        "|",
        '"',
        "{",
        "}",
        "[",
        "<p>",
        "</p>",
        "<script>",
        "<!--",
        "def f():",
        "+",
        "-",
    ),
    *("@@ -1 +1 @@", "##[error]", "##[group]Run ", "<|endoftext|>", "\0", "错误。", "İ", "²", "\ud800", "1e99", "\x1c"),
]
STARTS = [
    "",
    "<a><b c='1'/>",
    "a:\n  b: 1\n  - c: 2\nd: 3\n",
    "  ~ a = 1\n  + b = 2\n" * 9,
    "x_y 1\n" * 200,
    "<html>",
    "diff --git a b\n",
    "a,b,c\n1,2,3\n4,5,6\n",
    "NAME  AGE\nx     1\ny     2\n",
    "import os\n",
]
words = st.lists(st.sampled_from(PARTS), max_size=30).map("".join)
soups = st.builds(
    lambda start, parts, n: start + "\n".join(parts * n), st.sampled_from(STARTS), st.lists(words), st.integers(1, 30)
)
keys = st.sampled_from(["name", "status", "type", "key", "value", "error", "ready", "spec", "", "a.b"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words | soups,
    lambda inner: st.lists(inner) | st.lists(inner, max_size=3).map(lambda v: v * 7) | st.dictionaries(keys, inner),
    max_leaves=15,
)
texts = soups | st.builds(json.dumps, values, indent=st.sampled_from([None, 1]))
budgets = st.none() | st.integers(0, 600)


@settings(max_examples=80)
@given(texts | st.text(), budgets)
def test_it_never_raises_fits_its_budget_and_repeats_itself(text, budget):
    result = digest(text, budget)
    assert result == digest(text, budget)
    assert result.tokens == count_tokens(result.text)
    assert result.tokens <= (max(500, result.raw_tokens // 5) if budget is None else budget)
    for found in (result.findings, findings(text)):
        assert all(0 <= finding.rank <= 1 and 1 <= finding.line <= text.count("\n") + 1 for finding in found)
        assert [finding.rank for finding in found] == sorted((finding.rank for finding in found), reverse=True)


@settings(max_examples=40)
@given(texts, budgets)
def test_colours_crlf_and_a_bom_change_nothing(text, budget):
    saved = "\ufeff" + "\r\n".join(f"\x1b[1;31m{line}\x1b[0m" for line in text.split("\n"))
    plain, other = digest(text, budget), digest(saved, budget)
    assert other.text in (plain.text.replace("\ud800", "?"), saved)
    assert (other.findings, other.shape, shape_of(saved)) == (plain.findings, plain.shape, shape_of(text))


def test_small_input_passes_unchanged():
    assert digest("ok\r\n").text == "ok\r\n"
    assert digest("").text == ""


def test_a_negative_budget_is_refused():
    with pytest.raises(ValueError, match="negative"):
        digest("text", -1)


def test_it_says_what_it_left_out():
    text = "\n".join(f"ERROR {'x' * n} went {'y' * n} {'z' * n}" for n in range(1, 101))
    result = digest(text, 400)
    left_out = 100 - len(result.findings)
    assert result.text.split("\n")[-1].startswith(f"[left out: {left_out} lines, {left_out} failures; next at L")


LONG = "tick 1\n" * 500 + "the answer is 42\n"


@pytest.fixture
def _no_digesters(monkeypatch):
    monkeypatch.setattr(custom, "_registered", {})


@pytest.mark.usefixtures("_no_digesters")
def test_a_custom_digester_serves_its_tool_within_the_budget():
    register_digester("oracle", lambda text, budget: text.split("\n")[-2])
    register_digester("echo", lambda text, budget: text)
    assert digest(LONG, tool="oracle").text == "the answer is 42"
    assert [(finding.text, finding.line) for finding in findings(LONG, tool="oracle")] == [("the answer is 42", 501)]
    assert digest(LONG, 20, tool="echo").tokens == 20
    assert digest(LONG, tool="other").shape == "log"


@pytest.mark.usefixtures("_no_digesters")
@pytest.mark.parametrize("broken", [lambda text, budget: 1 / 0, lambda text, budget: None])
def test_a_broken_digester_is_logged_and_passed_over(broken, caplog):
    register_digester("oracle", broken)
    assert digest(LONG, tool="oracle") == digest(LONG)
    assert "oracle" in caplog.text


def test_a_digester_is_found_through_its_entry_point(tmp_path, monkeypatch):
    (tmp_path / "shouter.py").write_text("def shout(text, budget):\n    return text[:4].upper()\n")
    (metadata := tmp_path / "shouter-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: shouter\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[obsmem.digesters]\nclock = shouter:shout\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(custom, "_installed", custom._installed.__wrapped__)
    assert digest(LONG, tool="clock").text == "TICK"
