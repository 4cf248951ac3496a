import csv
import inspect
import io
import json
import textwrap

import pytest

from obsmem_processors.digest import digest, findings, is_document, shape_of


def pod(number, state=None):
    return {
        "metadata": {"name": f"web-{number}", "uid": f"{number:032x}", "managedFields": [{"manager": "kubelet"}]},
        "spec": {"nodeName": "node-a", "containers": [{"name": "app", "image": "shop/web:1.4"}]},
        "status": {
            "phase": "Failed" if state else "Running",
            "containerStatuses": [{"ready": not state, "state": state or {"running": {}}}],
        },
    }


def test_records_share_their_fields_and_the_odd_one_leads():
    pods = [pod(n, {"terminated": {"exitCode": 137, "reason": "OOMKilled"}} if n == 17 else None) for n in range(30)]
    text = json.dumps({"items": pods}, indent=1)
    result = digest(text)
    best = result.findings[0]
    assert result.shape == "json"
    assert best.error
    assert all(fact in best.statement for fact in ("web-17", "Failed", "137", "OOMKilled"))
    assert "web-17" in text.split("\n")[best.line + 1]
    assert all(f"web-{n}" in result.text for n in (0, 17))
    assert "×30 [name] <web-*> nodeName=node-a phase=<Running ×29, Failed>" in result.text
    assert "kubelet" not in result.text


def test_a_long_stdout_hides_neither_stderr_nor_the_exit_code():
    stdout = "\n".join(f"ERROR step {'xyz'[n % 3] * (n % 40)} was skipped {n}" for n in range(3_000))
    result = digest(json.dumps({"stdout": stdout, "stderr": "quota used up", "exit_code": 3}, indent=1), 120)
    assert "stderr=quota used up" in result.text
    assert "exit_code=3" in result.text


def test_a_spike_in_one_series_stands_out():
    series = [
        {
            "metric": {"pod": f"web-{n}"},
            "values": [[t, str(90 if (n, t) == (12, 40) else 1 + t % 3)] for t in range(60)],
        }
        for n in range(20)
    ]
    best = findings(json.dumps({"result": series}))[0]
    assert best.owner == "web-12"
    assert "values is usually 1 to 3, but 90 at 40" in best.text


@pytest.mark.parametrize("text", ['{"items": [' + '{"a": 1},\n' * 400 + "ERROR cut off", "[" * 5_000 + "]" * 5_000])
def test_malformed_or_too_deep_json_is_a_log(text):
    assert digest(text).shape == "log"


def table(delimiter):
    rows = [[f"order-{n}", "failed" if n == 150 else "paid", 9_000 if n == 90 else 10 + n % 40] for n in range(200)]
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows([["id", "status", "amount"], *rows])
    return written.getvalue()


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_a_table_keeps_its_odd_rows_and_summarises_its_columns(delimiter):
    result = digest(table(delimiter))
    assert result.shape == "table"
    assert [(finding.line, finding.error) for finding in result.findings[:2]] == [(152, True), (92, False)]
    assert "[status] <paid ×199, failed>" in result.text
    assert "[amount] <10 to 9000>" in result.text


def test_a_title_above_a_table_and_an_error_below_it_are_kept():
    result = digest(f"Orders of March\n\n{table(',')}ERROR: the export was cut short\n")
    assert result.shape == "table"
    assert "L1 Orders of March" in result.text
    assert "L204 ERROR: the export was cut short" in result.text


def test_aligned_columns():
    rows = [("NAME", "READY", "STATUS", "RESTARTS")] + [(f"web-{n}", "1/1", "Running", "0") for n in range(80)]
    rows[41] = ("ledger-0", "0/1", "CrashLoopBackOff", "14 (2m ago)")
    best = findings("\n".join("{:12}{:8}{:20}{}".format(*row) for row in rows))[0]
    assert (best.statement, best.line) == ("ledger-0: READY=0/1 STATUS=CrashLoopBackOff RESTARTS=14 (2m ago)", 42)


@pytest.mark.parametrize(
    "answer",
    [
        "queue,failed\nmail,{}\n",
        " queue | failed \n-------+--------\n mail  |      {}\n(1 row)\n",
        " queue | failed \n-------+--------\n mail  |      {}\n sms   |      0\n(2 rows)\n",
        "+-------+--------+\n| queue | failed |\n+-------+--------+\n| mail  |      {} |\n+-------+--------+\n",
    ],
)
def test_a_short_table_fails_by_its_values_and_not_by_its_names(answer):
    assert [each.text for each in findings(answer.format(0)) if each.error] == []
    [failure] = [each for each in findings(answer.format(7)) if each.error]
    assert "failed=7" in failure.statement and "mail" in answer.split("\n")[failure.line - 1]


@pytest.mark.parametrize("times", [("Sep 19  2022", "Dec 18 07:20"), ("19 Sep  2022", "18 Dec 07:20")])
def test_a_long_listing_is_of_files_and_their_sizes(times):
    lines = [f"-rw-r--r-- 1 app app {900 + n:9} {times[n == 7]} part-{n}.log" for n in range(200)]
    lines[120] = f"-rw-r--r-- 1 app app 912345678 {times[0]} error.log"
    found = findings("\n".join(["total 891234", *lines]))
    assert [each.line for each in found if each.reason == "odd"] == [122]
    assert not any(each.error for each in found)


def test_no_break_spaces_change_nothing():
    log = "".join(f"2026-03-02 09:{n // 60:02}:{n % 60:02} INFO served order {n} in {n % 9} ms\n" for n in range(900))
    assert digest(log.replace(" ", "\xa0")).text == digest(log).text


def test_a_diff_names_every_file_and_prefers_what_people_wrote():
    lock = "".join(f"+dependency-{n} 1.{n}\n" for n in range(500))
    text = (
        f"diff --git a/uv.lock b/uv.lock\n--- a/uv.lock\n+++ b/uv.lock\n@@ -0,0 +1,500 @@\n{lock}"
        "diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n--- old note\n+LIMIT 5\n same\n"
    )
    result = digest(text, 100)
    assert result.shape == "diff"
    assert all(part in result.text for part in ("uv.lock: +500 -0", "q.sql: +1 -1", "--- old note", "L510 +LIMIT 5"))


def test_a_page_gives_its_text_with_source_lines():
    menu = "".join(f'<li><a href="/{n}">Section {n}</a></li>' for n in range(200))
    text = (
        "<!doctype html><html><head><title>Status</title><script>var a = '<p>hidden</p>';</script></head>\n"
        f"<body><nav>{menu}</nav><!-- <p>a comment</p> -->\n"
        "<p>Payments &amp; refunds were <b>down</b> for 41 minutes on 2 March 2026, says Mara Lind.</p>"
    )
    result = digest(text, 60)
    assert result.shape == "html"
    assert "L3 Payments & refunds were down for 41 minutes on 2 March 2026, says Mara Lind." in result.text
    assert not any("hidden" in finding.text or "comment" in finding.text for finding in findings(text))


def essay(sentence, fact):
    words = sentence.rstrip(".。").split(" ")
    filler = [
        " ".join([*words[n % 5 :], *words[: n % 5], words[n // 5]]).capitalize() + sentence[-1] for n in range(40)
    ]
    return "\n\n".join(" ".join(part) for part in (filler[:20], [*filler[20:30], fact], filler[30:]))


@pytest.mark.parametrize(
    ("sentence", "fact"),
    [
        (
            "the parties have talked about many things over their long and friendly dealings.",
            "Norvik Ltd shall pay $40,000 within 30 days of 1 May 2026.",
        ),
        (
            "die beiden seiten haben über viele dinge lange und sehr freundlich gesprochen.",
            "Die Norvik GmbH muss bis zum 01.05.2026 genau 40.000 € zahlen.",
        ),
        ("双方 在长期 友好的 往来中 曾经 谈论过 许多 不同的 事情。", "买方应当于2026年5月1日前支付40000元。"),
    ],
)
def test_prose_keeps_the_sentence_with_the_facts(sentence, fact):
    text = essay(sentence, fact)
    text = text.replace(" ", "") if sentence.endswith("。") else text
    assert is_document(text)
    assert [finding.line for finding in findings(text)[:3] if finding.text == fact] == [3]


def test_a_contract_with_page_numbers_and_a_table_of_contents_is_a_document():
    contents = "  ".join(f"{n}. TERM{'.' * 50}{n}" for n in range(20))
    clauses = [f"{essay(f'{word} goods pass to the buyer at the door of the store.', '')}" for word in "abcdef"]
    assert shape_of("\n\n7\n\nPage 7\n\n".join([contents, *clauses])) == "prose"


def test_functions_that_are_all_alike_are_source_code():
    source = "".join(f"def price_{n}(order, rate):\n    return order.total * rate + {n}\n\n" for n in range(400))
    assert digest(source).shape == "code"


def test_source_code_gives_an_outline():
    source = inspect.getsource(textwrap)
    result = digest(source)
    assert result.shape == "code"
    for name in ("class TextWrapper:", "def dedent(text):"):
        assert f"L{source.split(chr(10)).index(name) + 1} {name}" in result.text


@pytest.mark.parametrize(
    "text",
    [
        "INFO The server has started and is ready.\nINFO A client has connected to it.\n" * 20,
        "Mar  2 09:00:00 host app: The job finished without trouble.\n" * 20,
        "#!/bin/bash -eo pipefail\nmake test\nall done\nExited with code exit status 2\n",
        'Traceback (most recent call last):\n  File "a.py", line 3, in f\n    return g(x)\nKeyError: 1\n',
        '{"level": "info"}\n{"level": "info"}\n',
    ],
)
def test_machine_output_is_no_document(text):
    assert not is_document(text)


@pytest.mark.parametrize("largest", ['"9,000.50"', '"9000,5"', "9.0E+03", "$9000"])
def test_numbers_as_people_write_them_keep_their_outlier(largest):
    text = table(",").replace(",9000", f",{largest}").replace("order-0,paid,10", "order-0,paid,NaN")
    assert {finding.line for finding in findings(text)[:3]} == {2, 92, 152}


@pytest.mark.parametrize("above", ["stdout:", "```json", "// exported today"])
def test_json_with_lines_around_it_is_still_json(above):
    body = json.dumps({"items": [pod(n) for n in range(30)]}, indent=1)
    result = digest(f"{above}\n{body}\n```\nerror: the watch was closed")
    assert result.shape == "json"
    assert (result.findings[0].text, result.findings[0].line) == ("error: the watch was closed", body.count("\n") + 4)


@pytest.mark.parametrize("header", ["region,2023,2024", "team,1,2"])
def test_numbers_may_name_columns(header):
    assert shape_of("\n".join([header, *(f"north-{n},{n % 3},{n % 4}" for n in range(20))])) == "table"


def test_the_first_of_many_changed_files_is_no_header():
    text = "".join(f" f{n:02}.conf | {'4 ++--' if n == 7 else '2 +-'}\n" for n in range(40))
    assert {each.text for each in findings(text)} == {"<f*.conf> | 2 +-", "f07.conf | 4 ++--"}


def test_a_response_outranks_its_handshake_and_fields_outrank_encoded_data():
    handshake = "".join(f"* TLSv1.3 (IN), TLS handshake ({n}):\n{{ [{n} bytes data]\n" for n in range(20))
    assert findings(f"{handshake}* old session is stale\n< HTTP/1.1 200 OK\n")[0].text == "< HTTP/1.1 200 OK"
    encoded = "\n".join(["-----BEGIN CERTIFICATE-----", *["MIIDRTCC" * 8] * 9, "-----END CERTIFICATE-----"])
    assert "expires" in findings(f"{encoded}\nThe certificate expires on Friday")[0].text


def test_a_long_name_is_not_cut_within_a_number():
    name = "scan of 1244.77 rows " * 6 + "in all"
    [found] = findings(json.dumps({name: {"kept": 3}}))
    assert found.text.startswith("…")
    assert set(found.text[1:].split()[:-1]) <= set(name.split())


def test_a_query_plan_keeps_its_lines():
    node = "   ->  Scan on t{0}  (cost=0.00..1161.60 rows=9)\n         Buffers: hit=7\n         Sort Key: c{0}\n"
    plan = " Sort  (cost=9.00..2237.85 rows=3)\n" + "".join(map(node.format, range(4))) + " Execution Time: 27.350 ms"
    assert "Execution Time: 27.350 ms" in [each.text for each in findings(plan)]
