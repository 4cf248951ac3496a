import json
import random
import re

import pytest

from obsmem_processors.digest import digest, findings
from obsmem_processors.digest.severity import Severity, judge
from obsmem_processors.digest.times import TIME, seconds
from obsmem_processors.tokens import count_tokens

ROUTINE = (
    "INFO http GET /orders/{n} status=200 took={ms}ms",
    "DEBUG cache hit for product:{n}",
    "INFO committed offset {n} on partition {ms}",
    "WARN query on order_lines was slow: {n}us",
)
NAMES = [first + last for first in ("al", "bo", "cy", "di", "ed", "flo") for last in ("ria", "ton", "sy", "lux", "wyn")]


def log_lines(number):
    rng = random.Random(number)
    return [
        f"2026-03-02T{9 + i // 3600:02}:{i // 60 % 60:02}:{i % 60:02}Z "
        + rng.choice(ROUTINE).format(n=rng.randrange(10**5, 10**6), ms=rng.randrange(10, 90))
        for i in range(number)
    ]


def line_with(word, text):
    [line] = [line for line in text.split("\n") if word in line]
    return line


@pytest.mark.parametrize("size", [70, 700, 7_000])
@pytest.mark.parametrize("place", [0, 0.1, 0.5, 1])
def test_a_planted_error_and_a_rare_line_survive_a_tenth(size, place):
    lines = log_lines(size)
    lines.insert(size // 3, "2026-03-02T09:00:00Z INFO tenant marigold moved to the west cell")
    at = int(place * len(lines))
    lines.insert(at, "2026-03-02T09:00:00Z ERROR lease on shard x41f9 has gone")
    text = "\n".join(lines)
    result = digest(text, count_tokens(text) // 10)
    assert line_with("lease on shard x41f9", result.text).startswith(f"L{at + 1} ")
    assert "marigold" in result.text
    for best in (findings(text)[0], result.findings[0]):
        assert (best.text, best.line, best.error) == (lines[at], at + 1, True)


def test_a_kind_has_its_count_time_span_and_range():
    lines = [f"2026-03-02T09:{i // 60:02}:{i % 60:02}Z INFO flushed in {10 + i % 50}ms" for i in range(600)]
    result = digest("\n".join(lines))
    assert result.text.split("\n")[1:] == [
        "L1 ×600 INFO flushed in <10ms to 59ms>  [2026-03-02T09:00:00Z to 09:09:59Z]"
    ]


@pytest.mark.parametrize(
    "form",
    [
        lambda status, ms: f'10.0.0.7 - - [02/Mar/2026:09:00:00 +0000] "GET /cart HTTP/1.1" {status} 512 {ms}',
        lambda status, ms: f"ts=2026-03-02T09:00:00Z level=info path=/cart status={status} took={ms}ms",
        lambda status, ms: json.dumps({"level": "info", "status": status, "ms": ms}, separators=(",", ":")),
    ],
)
def test_one_bad_status_and_one_slow_request_stand_out(form):
    lines = [form(507 if i == 300 else 200, 90_000 if i == 600 else 10 + i % 70) for i in range(1_000)]
    bad, slow = findings("\n".join(lines))[:2]
    assert (bad.line, bad.error, slow.line) == (301, True, 601)
    assert "507" in bad.text
    assert re.search(r"usually 10(ms)? to 79", slow.text)


def test_a_slot_of_names_is_one_kind_and_an_error_lists_them_all():
    lines = log_lines(500) + [f"ERROR the mailbox of user {name} could not be opened" for name in NAMES * 2]
    line = line_with("mailbox", digest("\n".join(lines)).text)
    assert "×60" in line
    assert all(name in line for name in NAMES)


def test_rare_errors_that_differ_in_an_id_are_all_shown():
    planted = [f"FATAL lease lost for shard x{number}af" for number in range(5)]
    result = digest("\n".join(log_lines(500) + planted))
    assert "×5 FATAL lease lost for shard <x0af, x1af, x2af, x3af, x4af>" in result.text


def test_a_trace_is_part_of_its_entry_and_each_cause_is_counted_apart():
    def trace(cause):
        return [
            "2026-03-02T09:00:00Z ERROR request failed",
            f"java.lang.IllegalStateException: {cause}",
            "\tat java.base/java.util.Optional.orElseThrow(Optional.java:403)",
            *(f"\tat com.shop.{name}.Step.run(Step.java:12)" for name in NAMES[:10]),
        ]

    result = digest("\n".join((log_lines(20) + trace("cart is closed")) * 30 + trace("no stock left today")))
    assert line_with("cart is closed", result.text).startswith(
        "L21 ×30 ERROR request failed ⏎ java.lang.IllegalStateException: cart is closed ⏎ … ⏎ at com.shop.alria.Step"
    )
    assert (result.findings[0].span.line, result.findings[0].span.last_line) == (991, 1_003)
    assert "left out" not in result.text


def test_an_error_inside_an_endless_line_is_found():
    filler = " ".join(f"item={number}" for number in range(20_000))
    result = digest(f"started\n{filler} FATAL disk seven is gone {filler}")
    assert line_with("FATAL disk seven is gone", result.text).startswith("L2 ")


def test_an_error_after_a_flood_of_distinct_lines_is_found():
    rng = random.Random(0)
    lines = ["INFO " + " ".join("".join(rng.choices("ghjklmnpqrs", k=6)) for _ in range(4)) for _ in range(9_000)]
    result = digest("\n".join([*lines, "ERROR the last thing broke"]))
    assert "L9001 ERROR the last thing broke" in result.text
    assert re.search(r"\[left out: 8,\d\d\d lines; next", result.text)


def build_log(ending):
    setup = [f"Installing {first}-{last} 1.{len(first)}" for first in NAMES for last in NAMES[:10]]
    return "\n".join(["travis_fold:start:install", "$ bundle install", *setup, "$ make check", *ending])


def test_a_build_keeps_what_failed_where_and_why():
    ending = [
        "Failures:",
        "  1) Cart#total applies the discount",
        "     Failure/Error: expect(cart.total).to eq(90)",
        "       expected: 90",
        "            got: 100",
        "     # ./spec/cart_spec.rb:14",
        "290 examples, 1 failure",
        'The command "make check" exited with 2.',
    ]
    result = digest(build_log(ending), 250)
    assert all(line.strip() in result.text for line in [*ending, "$ make check"])


def test_a_linter_without_words_of_failure_is_kept():
    ending = ["These files need formatting:", "src/cart/total.js", 'The command "make check" exited with 1.']
    assert all(line in digest(build_log(ending), 150).text for line in ending)


def test_a_failing_tally_is_not_hidden_among_passing_ones():
    ending = [f"Tests run: 4, Failures: {int(i == 20)}, Errors: 0" for i in range(40)]
    assert findings(build_log(ending))[0].text == "Tests run: 4, Failures: 1, Errors: 0"


def test_a_script_that_mentions_errors_is_no_error():
    text = (
        "##[group]Run check\necho 'error: no token'\nexit 1\n##[endgroup]\n##[error]Process completed with exit code 3."
    )
    assert [finding.line for finding in findings(text) if finding.error] == [5]


@pytest.mark.parametrize(
    ("line", "severity"),
    [
        ("panic: assignment to entry in nil map", Severity.FATAL),
        ("main.c:3:5: error: expected ';'", Severity.ERROR),
        ("E0302 09:00:00.000 1 leader.go:9] lost the lock", Severity.ERROR),
        ("KeyError: 'sku'", Severity.ERROR),
        ("ERROR no errors file was written", Severity.ERROR),
        ("Tests: 2 failed, 9 passed", Severity.ERROR),
        ("dial tcp 10.0.0.1:5432: connection refused", Severity.TROUBLE),
        ("数据库连接失败", Severity.TROUBLE),
        ("INFO parity error corrected", Severity.WARNING),
        ("10 passed, 0 failed", Severity.NONE),
        ('{"error": null, "failures": 0}', Severity.NONE),
        ("http-get http://:80/live timeout=1s #success=1 #failure=3", Severity.NONE),
        ("RollingUpdateStrategy: 25% max unavailable, 25% max surge", Severity.NONE),
        ("a.h:4:5: note: cannot convert 'Order'", Severity.WARNING),
        ("installed liberror-perl", Severity.NONE),
        ("--- PASS: TestError (0.00s)", Severity.NONE),
        ("Process finished with exit code 0", Severity.NONE),
    ],
)
def test_severity(line, severity):
    assert judge(line) == severity


def test_a_range_covers_a_long_run_of_equal_values():
    lines = [f"INFO queue depth {5 if i < 9_000 else 10 + i % 9}" for i in range(10_000)]
    assert "depth <5, then 10 to 18 from L9001>" in digest("\n".join(lines)).text


def test_letters_that_are_also_digits_of_hexadecimal_keep_words_apart():
    lines = [f"order {'failed' if n % 16 == 0 else 'filed'} {n}" for n in range(960)]
    failed = findings("\n".join(lines))[0]
    assert (failed.text, failed.count, failed.error) == ("order failed <0 to 944>", 60, True)


def test_one_error_from_several_hosts_is_one_line():
    hosts = ["alder", "birch", "birch", "cedar", "birch"]
    errors = [f"Mar  2 09:00:0{n} {host} pay[7{n}]: ERROR the card service is gone" for n, host in enumerate(hosts)]
    line = line_with("card service", digest("\n".join(log_lines(500) + errors)).text)
    assert line.startswith("L501 ×5 <birch ×3, alder, cedar> pay[<*>]: ERROR the card service is gone")


def test_a_list_of_different_ids_is_not_one_id_counted():
    rng = random.Random(0)
    ids = [f"i-{rng.getrandbits(64):016x}" for _ in range(2_500)]
    assert re.fullmatch(rf"L1 ×2500 <{ids[0]}, .*, 2,4\d\d others>", digest("\n".join(ids)).text.split("\n")[1])


def test_bare_carriage_returns_end_lines():
    text = "\n".join(log_lines(300))
    assert digest(text.replace("\n", "\r")).text == digest(text).text


@pytest.mark.parametrize(
    "quoted",
    [
        ['2026-03-02T09:00:00Z INFO sent prompt="You triage alerts. If a FATAL error shows, say that it failed."'],
        ["2026-03-02T09:00:00Z INFO sending this prompt:", "You triage alerts.", "Say so if you cannot find a cause."],
    ],
)
def test_a_prompt_that_a_log_quotes_is_no_failure(quoted):
    assert not any(each.error for each in findings("\n".join(log_lines(50) + quoted + log_lines(50))))


@pytest.mark.parametrize("title", ["Job name: lint the docs", "Starting job: lint the docs", "Stage: lint the docs"])
def test_a_build_names_its_job(title):
    assert title in digest(build_log([title, *["copied a file"] * 900, "$ make", "make: *** [all] Error 2"])).text


def test_a_clock_that_tells_only_minutes_shows_no_pause():
    log = "\n".join(f"08:{n // 100:02}:00 INFO GET /cart/{n} 200 in {20 + n % 30}ms" for n in range(6_000))
    assert "[08:00:00 to 08:59:00]" in digest(log).text


def failures(text):
    return [each.text for each in findings(text) if each.error]


def test_the_subjects_of_commits_are_no_failures():
    subjects = ["Fix the crash on start", "Handle TypeError: in the parser", "Retry when the upload failed", "Bump"]
    lines = [f"{0xA1B2C3D + 977 * n:07x} {subject}" for n, subject in enumerate(subjects)]
    assert failures("\n".join(lines)) == []
    assert failures("\n".join(["* " + lines[0], "|\\", *("| * " + line for line in lines[1:])])) == []


def test_lines_that_start_with_the_id_of_a_request_can_fail():
    levelled = ["a1b2c3d4 INFO started", "b2c3d4e5 ERROR disk is gone", "c3d4e5f6 INFO started"]
    repeated = ["a1b2c3d4 started", "a1b2c3d4 connection refused", "c3d4e5f6 started", "d4e5f6a7 started"]
    assert failures("\n".join(levelled)) == [levelled[1]]
    assert failures("\n".join(repeated)) == [repeated[1]]


def test_the_legend_of_dpkg_is_no_failure():
    assert judge("|/ Err?=(none)/Reinst-required (Status,Err: uppercase=bad)") == Severity.NONE


def test_traced_calls_are_no_source_code():
    calls = [f'openat(AT_FDCWD, "/usr/lib/{name}.so", O_RDONLY) = 3' for name in NAMES]
    missing = 'openat(AT_FDCWD, "/etc/app.conf", O_RDONLY) = -1 ENOENT (No such file or directory)'
    text = "\n".join([*calls, "brk(NULL) = 0x5573d6076000", "close(3)  = 0", missing, "+++ exited with 1 +++"])
    assert digest(text).shape != "code"
    assert set(failures(text)) == {missing, "+++ exited with 1 +++"}


def test_an_odd_line_is_told_once_and_with_its_own_value():
    rows = [(0, 0)] * 60 + [(-60, 54), (0, 3)]
    text = "\n".join(f"seek in file 3 by {by} ends at {end}" for by, end in rows)
    odd = [each.text for each in findings(text) if each.reason == "odd"]
    assert sum("-60 ends" in each for each in odd) == 1
    assert not any("3 to 54" in each for each in odd)


def test_a_compilers_first_error_leads_and_keeps_to_its_function():
    text = "".join(
        f"q.c: In function 'step{n}':\nq.c:{n}:9: error: {message}\n    {n} | return x;\n      |        ^\n"
        for n, message in enumerate(["no member named prio", "too many arguments", "expected a declaration"], 1)
    )
    assert failures(text)[0] == "q.c:1:9: error: no member named prio ⏎ 1 | return x;"


def test_a_passing_run_keeps_its_verdict():
    passed = "".join(f"test_{name} (suite.Bill.test_{name}) ... ok\n" for name in NAMES)
    best = findings(f"{passed}\nRan 30 tests in 0.001s\n\nOK (skipped=1)")[:2]
    assert "OK (skipped=1)" in [each.text for each in best]


def test_the_zone_after_a_year_counts():
    stamps = ["Thu Dec 31 07:00:00 2026 +0900", "Thu Dec 31 01:00:00 2026 -0030"]
    assert [TIME.search(f"Date:   {each}")[0] for each in stamps] == stamps
    assert seconds(stamps[1]) - seconds(stamps[0]) == 3.5 * 3_600


def test_colour_codes_that_json_spells_are_left_out():
    def jobs(failed):
        return json.dumps([{"id": n, "status": failed if n == 3 else "ok", "steps": [failed]} for n in range(20)])

    assert failures(jobs("FAILED"))
    assert findings(jobs("\x1b[31mFAILED\x1b[0m")) == findings(jobs("FAILED"))


def test_a_server_that_is_back_outranks_its_shutdown():
    said = ["database system was shut down", "database system is ready to accept connections"]
    lines = [*log_lines(200), *(f"2026-03-02T10:00:00Z LOG {each}" for each in said)]
    assert next(each.text for each in findings("\n".join(lines)) if "database" in each.text).endswith("connections")
