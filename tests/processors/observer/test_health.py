"""A healthy output leaves no error in the log, and a failed one leaves the right error."""

import pytest

from tests.processors.observer.support import block_of, tool

JOBS = [(n, f"backup-{n}", "failed" if n == 37 else "done", f"{20 + n % 9}.0") for n in range(1, 61)]
NAMES = ("id", "name", "status", "seconds")
HANDSHAKE = "".join(
    f"* TLSv1.3 (IN), TLS handshake, {step} message of the server ({n}):\n{{ [{n}7 bytes data]\n"
    for n, step in enumerate(["Hello", "Extensions", "Certificate", "Verify", "Finished", "Ticket"] * 2)
)
OPTIONS = ["--fail  Fail fast on HTTP errors", "--retry  Retry on connection refused", "--quiet  Say nothing"]
POOL = "[pool{}]\nmax_fails = 3\nretry_on = error timeout\nlog_level = error\n"


def right_aligned(joint, heading=""):
    return "\n".join(
        heading.format(job[0]) + "".join(f"{name:>7}{joint}{value}\n" for name, value in zip(NAMES, job, strict=True))
        for job in JOBS
    )


def expanded(job):
    fields = "".join(f"{name:<7} | {value}\n" for name, value in zip(NAMES, job, strict=True))
    return f"-[ RECORD {job[0]} ]---+-----\n{fields}"


def linted(line):
    quoted = "".join(f"{n:>2} |     total += step_{n}\n" for n in range(line, line + 4))
    return f"F821 Undefined name `step_{line}`\n  --> bill.py:{line}:14\n   |\n{quoted}   |     ^^^^^^\n\n"


def errors(output):
    return " ".join(each.text for each in block_of([tool(output)]).observations if each.kind == "error")


HEALTHY = {
    "counts after their names": "TAP version 13\nok 1 - cart\n1..1\n# pass 1\n# fail 0\n# cancelled 0\n",
    "a help page": "Usage: fetch [options] URL\n" + "".join(f"  {each}\n" for each in OPTIONS),
    "an INI file": "\n".join(map(POOL.format, range(20))),
    "a changelog": "2.1.0\n  * Fix TypeError: in the parser\n  * Fixed a crash when the upload failed\n",
    "a hint": 'On branch main\nAll conflicts fixed.\n  (use "git merge --abort" to abort the merge)\n',
}
FAILED = {
    "names aligned to the right": (right_aligned(" = "), "backup-37"),
    "the same under headings": (right_aligned(": ", "****** {}. row ******\n"), "backup-37"),
    "a line for each field": ("".join(map(expanded, JOBS)), "backup-37"),
    "replies to a script": (
        "INSERT 0 1\n" * 60 + "psql:m.sql:61: ERROR:  key is missing\nROLLBACK\n",
        "key is missing",
    ),
    "a package manager": ("".join(f"npm error {each} of the tree failed to resolve.\n" for each in NAMES), "npm error"),
    "rows without a header": ("\n".join("|".join(map(str, job)) for job in JOBS), "37|backup-37|failed|21.0"),
    "a count after its name": ("TAP version 13\n1..3\n# pass 1\n# fail 2\n", "fail 2"),
    "a help page with an error": (HEALTHY["a help page"] + "fetch: error: no URL was given\n", "no URL was given"),
    "a verbose transfer": (HANDSHAKE + "curl: (60) SSL certificate problem: self-signed\n", "(60) SSL certificate"),
    "a linter's rules": (
        "".join(map(linted, range(10, 70, 10))) + "Found 6 errors.\n",
        "F821 Undefined name `step_10`",
    ),
    "checked files": ("".join(f"data/p{n}.bin: {'FAILED' if n == 9 else 'OK'}\n" for n in range(60)), "p9.bin: FAILED"),
}


@pytest.mark.parametrize("output", HEALTHY.values(), ids=HEALTHY)
def test_a_healthy_output_has_no_error(output):
    assert errors(output) == ""


@pytest.mark.parametrize(("output", "cause"), FAILED.values(), ids=FAILED)
def test_a_failed_output_has_its_own_error(output, cause):
    assert cause in errors(output)
    assert "backup-38" not in errors(output)
