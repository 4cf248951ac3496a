import json
import random
import re

import pytest

from obsmem_processors.digest import digest, findings, is_document, quantity, without_times
from obsmem_processors.digest.contrast.columns import Column
from obsmem_processors.digest.times import period
from obsmem_processors.pointers import JsonText

START = 1_772_442_000  # 2026-03-02T09:00:00Z


def clock(second):
    return f"2026-03-02T{9 + second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}Z"


@pytest.mark.parametrize(
    ("values", "summary"),
    [
        (["29m", "28d", "3h", "6h7m"], "<29m to 28d>"),
        (["500m", "2", "1500m"], "<500m to 2>"),
        (["900Mi", "2Gi", "64Ki"], "<64Ki to 2Gi>"),
        (["98.765,43", "999,00", "1.200,10"], "<999,00 to 98.765,43>"),
        (["98,765.43", "999.00", "1,200.10"], "<999.00 to 98,765.43>"),
        (["9.702748543", "39.99999912", "-0.5"], "<-0.5 to 40.00>"),
        (["1e-3", "12", "4.5e2"], "<1e-3 to 4.5e2>"),
        (["1.234", "999", "5"], "<1.234, 999, 5>"),
        (["5ms", "3GB", "7ms"], "<5ms, 3GB, 7ms>"),
        (["$5", "€3", "$7"], "<$5, €3, $7>"),
        (["1073741824", "1100000000", "1200000000"], "<1073741824 to 1200000000>"),
    ],
)
def test_a_range_is_true_or_absent(values, summary):
    assert Column("amount", values).summary(100) == summary


@pytest.mark.parametrize(
    ("stamps", "told"),
    [
        (["Jul 3 09:00:00", "Jun 14 10:00:00", "Jun 9 08:00:00"], "Jun 9 08:00:00 to Jul 3 09:00:00"),
        (["Dec 31 23:59:00", "Jan 1 00:01:00"], "first Dec 31 23:59:00, last Jan 1 00:01:00"),
        (["03/04/2026 09:00:00", "13/04/2026 08:00:00"], "first 03/04/2026 09:00:00, last 13/04/2026 08:00:00"),
        (["2026-03-02T10:30:00+02:00", "2026-03-02T09:00:00Z"], "2026-03-02T10:30:00+02:00 to 09:00:00Z"),
        (["9:05:00", "10:00:00", "9:30:00"], "9:05:00 to 10:00:00"),
        ([f"{START + 90}000", f"{START}000"], "2026-03-02T09:00:00Z to 09:01:30Z"),
    ],
)
def test_a_period_is_in_order_or_says_that_it_is_not(stamps, told):
    assert str(period(stamps)) == told


def readings(value_at, form):
    rng = random.Random(0)
    values = [round(value_at(n) * rng.uniform(0.97, 1.03), 1) for n in range(600)]
    if form == "log":
        return "\n".join(f"{clock(n)} INFO sampled heap={value}" for n, value in enumerate(values))
    if form == "table":
        return "time,heap\n" + "\n".join(f"{clock(n)},{value}" for n, value in enumerate(values))
    return json.dumps({"heap": [[START + n, value] for n, value in enumerate(values)]})


@pytest.mark.parametrize("form", ["log", "table", "series"])
@pytest.mark.parametrize(
    ("value_at", "told"),
    [
        (lambda n: 10 if n < 400 else 900, r"<9.7 to 10.3, then \S+ to \S+ from (L40\d, )?09:06:40Z>"),
        (
            lambda n: 900 * (200 <= n < 260) + 10,
            r"then \S+ to \S+ from .*09:03:20Z, then 9.7 to 10.3 from .*09:04:20Z>",
        ),
        (lambda n: 100 + max(n - 200, 0), r"climbing from about \S+ at (L\d+, )?09:03:[12]\dZ to \S+ at the end>"),
    ],
    ids=["step", "burst", "climb"],
)
def test_a_change_says_when_it_began(form, value_at, told):
    best = findings(readings(value_at, form))[0]
    assert best.reason == "change"
    assert re.search(told, best.text)


@pytest.mark.parametrize("form", ["log", "table", "series"])
def test_noise_is_no_change(form):
    rng = random.Random(1)
    assert {each.reason for each in findings(readings(lambda n: rng.uniform(20, 80), form))} == {"usual"}


@pytest.mark.parametrize(
    ("seconds", "told"),
    [
        (range(0, 1_800, 10), "stops then, though the output goes on to 09:59:50Z"),
        ([*range(0, 1_000, 10), *range(2_000, 3_600, 10)], "none between 09:16:30Z and 09:33:20Z"),
        ([*range(0, 3_600, 200), *range(1_001, 1_100)], "a burst of 100 from 09:16:40Z to 09:18:19Z"),
    ],
)
def test_lines_that_stop_pause_or_burst(seconds, told):
    lines = [f"{clock(n)} INFO heartbeat sent" for n in seconds]
    lines += [f"{clock(n)} DEBUG polled the queue" for n in range(0, 3_600, 10)]
    assert told in findings("\n".join(sorted(lines)))[0].text


def test_every_span_in_json_opens_to_a_small_part():
    rows = [{"name": f"job-{n}", "state": "failed" if n == 700 else "done"} for n in range(900)]
    stdout = "\n".join("ERROR disk is gone" if n == 4_000 else f"INFO copied block {n}" for n in range(6_000))
    text = json.dumps({"a/b": rows, "stdout": stdout})
    result = digest(text)
    row, line = (
        next(each for each in result.findings if each.error and word in each.text) for word in ("fail", "disk")
    )
    assert json.loads(JsonText(text).open(row.span.path)) == rows[700]
    assert JsonText(text).open(line.span.path).split("\n")[line.span.line - 1] == "ERROR disk is gone"
    assert "/a~1b/700 job-700: state=failed" in result.text
    assert "/stdout L4001 ERROR disk is gone" in result.text


def test_json_lines_under_a_comment():
    rows = (json.dumps({"id": f"r{n}", "status": "failed" if n == 90 else "ok"}) for n in range(200))
    best = findings("\n".join(["// exported", *rows]))[0]
    assert (best.statement, best.line) == ("r90: status=failed", 92)


def described(name, memory="2Gi", last_state=""):
    return (
        f"Name:         {name}\nNode:         node-a\nStatus:       Running\nContainers:\n  app:\n"
        f"    Image:    shop/app:1.4\n    State:    Running\n{last_state}    Limits:\n      memory:  {memory}\n"
        "    Liveness:  http-get http://:80/live timeout=1s #success=1 #failure=3\n"
        "StrategyType:  25% max unavailable\n\n"
    )


KILLED = "    Last State:  Terminated\n      Reason:    OOMKilled\n"


def test_a_stanza_owns_its_failure():
    text = "".join(described("web-9", "128Mi", KILLED) if n == 9 else described(f"web-{n}") for n in range(30))
    [failure] = [each for each in findings(text) if each.error]
    assert (failure.owner, failure.span.line, failure.span.last_line) == ("web-9", 109, 121)
    assert "Last State.Reason: OOMKilled" in failure.text
    assert "Limits.memory: 128Mi [usually 2Gi]" in failure.text


@pytest.mark.parametrize("label", ["", "stdout:\n"])
def test_a_lone_record_shows_the_field_that_bears_on_its_failure(label):
    failure, cause = findings(label + described("web-9", "128Mi", KILLED))[:2]
    assert (failure.error, cause.reason) == (True, "cause")
    assert (cause.statement, cause.fields) == ("web-9: Limits.memory: 128Mi", {"Containers.app.Limits.memory": "128Mi"})


def test_an_alerting_rule_is_no_failure_until_it_fires():
    rule = {"expr": "up == 0", "severity": "critical", "summary": "The node has failed"}
    rules = [{"name": f"Rule{n}", "state": "firing" if n == 7 else "inactive"} | rule for n in range(40)]
    assert [each.owner for each in findings(json.dumps({"rules": rules})) if each.error] == ["Rule7"]


def test_threads_are_grouped_by_their_stacks():
    def thread(name, *frames):
        return f'"{name}" #1 prio=5\n   State: WAITING\n' + "".join(f"\tat {each}(A.java:1)\n" for each in frames)

    threads = [thread(f"idle-{n}", "Queue.take", "Pool.run") for n in range(50)]
    threads.insert(20, thread("refresher", "Rates.fetch", "Pool.run"))
    best, usual = findings("\n".join(threads))[:2]
    assert (best.owner, "Rates.fetch" in best.text, usual.count, "Queue.take" in usual.text) == (
        "refresher",
        True,
        50,
        True,
    )


@pytest.mark.parametrize("form", ["drawn", "linked", "nested"])
def test_the_slowest_leaf_of_a_tree(form):
    leaves = [{"name": f"cache{n}", "duration": 900 if n == 6 else 5 + n} for n in range(12)]
    if form == "drawn":
        text = "checkout 1100ms\n└─ pay 1000ms\n" + "\n".join(f"   ├─ {e['name']} {e['duration']}ms" for e in leaves)
    elif form == "linked":
        spans = [{"name": "pay", "duration": 1000, "parent": ""}, *(each | {"parent": "s0"} for each in leaves)]
        text = json.dumps([{"id": f"s{n}"} | each for n, each in enumerate(spans)])
    else:
        text = json.dumps({"name": "all", "children": [{"name": "pay", "duration": 1000, "children": leaves}]})
    [slowest] = [each.statement for each in findings(text) if "the slowest" in each.text]
    assert "cache6" in slowest


def test_a_large_deletion_is_counted_in_lines():
    rng = random.Random(0)
    lines = ["-" + " ".join("".join(rng.choices("ghjklmnpqrs", k=5)) for _ in range(3)) for _ in range(16_000)]
    result = digest("--- a/words\n+++ b/words\n@@ -1,16000 +0,0 @@\n" + "\n".join(lines), 300)
    shown = sum(each.count for each in result.findings if each.owner)
    assert "words: +0 -16000" in result.text
    assert f"[left out: {16_000 - shown:,} changed lines" in result.text


def test_in_a_diff_of_charts_an_indented_dash_is_no_removal():
    def changed(name, replicas):
        edit = "    replicas: 3" if replicas == 3 else f"-   replicas: 3\n+   replicas: {replicas}"
        return f"{name}, Deployment has changed:\n  spec:\n{edit}\n    - port: 80\n-   tag: 1.1\n+   tag: 1.2\n"

    found = findings("".join(changed(f"app{n}", 0 if n == 11 else 3) for n in range(30)))
    assert found[0].statement == "app11, Deployment › spec: replicas: 3 -> replicas: 0"
    assert not any("port" in each.text for each in found)


def test_a_plain_diff():
    text = "".join(
        f"diff -r a/{n}.conf b/{n}.conf\n2c2\n< workers = 4\n---\n> workers = {8 * (n != 17)}\n" for n in range(60)
    )
    assert findings(text)[0].statement.startswith("17.conf: workers = 4 -> workers = 0")


def test_a_metric_is_judged_by_its_value():
    lines = [f'raid_disks{{device="md{n}",state="failed"}} {2 * (n == 9)}' for n in range(17)]
    found = findings("\n".join([*lines, "net_errors_total 0", 'service_up{job="pay"} 0']))
    assert {each.text for each in found if each.error} == {lines[9], 'service_up{job="pay"} 0'}
    assert 'raid_disks{device="<md*>",state="failed"} 0' in [each.text for each in found if each.count == 16]


def test_among_paths_the_one_with_words_of_its_own():
    paths = [
        f"src/{a}/{b}_{c}.py" for a in ("pay", "cart", "tax") for b in ("view", "model", "error") for c in range(20)
    ]
    paths.insert(70, "src/tax/drop_balance.py")
    found = findings("\n".join(f"\tmodified:   {path}" for path in paths))
    assert (found[0].text, found[0].line, found[0].error) == ("modified:   src/tax/drop_balance.py", 71, False)


def test_right_aligned_columns_and_a_second_table():
    rows = [f"root {n:>6} {45.0 if n == 30 else 0.0:>4} {n * 37 % 11 + 900:>7} sleep {n}" for n in range(60)]
    disks = ["Filesystem   Size  Status", "/dev/a       10G   ok", "/dev/b       10G   failed", "/dev/c       10G   ok"]
    found = findings("\n".join(["USER    PID %CPU     RSS COMMAND", *rows, "", *disks]))
    assert (found[0].line, found[0].fields) == (65, {"Size": "10G", "Status": "failed"})
    assert (found[1].owner, found[1].fields["%CPU"]) == ("sleep 30", "45.0")


def test_readings_of_one_thing_are_equal_without_their_times():
    assert without_times("web-1 Running 3d4h at 2026-03-02T09:00:00Z") == without_times("web-1 Running 5d at 10:00:01")
    assert without_times("limit 500m") != without_times("limit 250m")
    assert (quantity("20ms"), quantity("2Ki"), quantity("web-1")) == (0.02, 2048, None)


@pytest.mark.parametrize("form", ["log", "table"])
@pytest.mark.parametrize("disorder", [list.reverse, random.Random(0).shuffle], ids=["newest first", "shuffled"])
def test_a_change_is_told_in_order_of_time(form, disorder):
    lines = readings(lambda n: 10 if n < 400 else 900, form).split("\n")
    header, rest = lines[: form == "table"], lines[form == "table" :]
    disorder(rest)
    assert re.search(r"<9.7 to 10.3, then \S+ to \S+ from L\d+, 09:06:40Z>", findings("\n".join(header + rest))[0].text)


def test_one_deep_setting_among_look_alikes():
    def manifest(number):
        host = "staging-db" if number == 21 else "prod-db"
        return f"---\nkind: Job\nmetadata:\n  name: job{number}\nspec:\n  env:\n  - name: DB\n    value: {host}\n"

    best = findings("".join(map(manifest, range(30))))[0]
    assert (best.owner, best.fields["spec.env.DB"]) == ("job21", "staging-db")


def test_a_dump_of_calls_is_no_source_code():
    dump = "".join(
        f"goroutine {n} [IO wait]:\nnet.Read(0x{n * 977:x})\n\t/app/net/conn.go:12 +0x1f\n\n" for n in range(99)
    )
    assert not is_document(dump)
    assert findings(dump)[0].count == 99


def test_a_number_within_a_message_is_compared_too():
    rows = ({"host": f"web{n}", "msg": f"served in {9_000 if n == 77 else 20 + n % 30}ms"} for n in range(200))
    best = findings("\n".join(map(json.dumps, rows)))[0]
    assert best.statement == "web77: msg=served in 9000ms [usually 20ms to 49ms]"


def test_a_finding_in_one_large_object_opens_to_its_own_part():
    text = json.dumps({f"count{n}": n for n in range(900)} | {"disk": {"status": "failed", "size": 7}})
    assert findings(text)[0].span.path == "/disk/status"


@pytest.mark.parametrize("step", ["09:{:02}", "2026-03-02 09:{:02}", "2026-03-{:02}"])
def test_a_step_is_found_among_minutes_or_days(step):
    rows = [f"{step.format(n)},{zone},{11 + n % 2 if n < 8 else 0.1}" for n in range(1, 21) for zone in ("eu", "us")]
    best = findings("\n".join(["at,zone,error_percent", *rows]))[0]
    assert best.reason == "change" and "then 0.1" in best.text and step.format(8)[-5:] in best.text
