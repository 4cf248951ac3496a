from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from obsmem_processors.model import dates
from obsmem_processors.model.grounding import Evidence, ungrounded

SOURCE = Evidence("""2026-03-02T09:41:07Z deployed checkout v2.4.1 to pod checkout-7d9f-x2k at 10.0.4.17:8443
ERROR billing-db refused the connection after 30s ×12
ERROR billing-db refused the connection after 45 seconds ×5
OOMKilled: 512Mi used, see /var/log/app.log and pool_size=1200, cpu 97.5%
The contract for $1,250,000 ends on March 14, 2027. We have four replicas. Call at 3pm. 重启了7次""")


@pytest.mark.parametrize(
    "claim",
    [
        "Version 2.4.1 of checkout went to checkout-7d9f-x2k (10.0.4.17) at 09:41 on 2026-03-02.",
        "Deployed v2.4.1 at 2026-03-02T09:41:07Z.",
        "billing-db timed out after 30 seconds, then after 45s; a 30-second limit needs a follow-up.",
        "The connection was refused 17 times.",
        "There were two errors.",
        "Three signs: memory, CPU and refusals.",
        "It was OOMKilled at 512 MiB with pool_size 1,200 and 97.5 percent CPU; see /var/log/app.log.",
        "The $1250000 contract ends 2027-03-14, i.e. 14 March 2027, with 4 replicas and/or more.",
        "A call is due at 15:00.",
        "服务重启7次",
    ],
)
def test_a_faithful_claim_passes(claim):
    assert ungrounded(claim, [SOURCE]) is None


@pytest.mark.parametrize(
    ("claim", "lacking"),
    [
        ("Deployed v2.4.2.", "a quantity or version"),
        ("Deployed v2.4", "a quantity or version"),
        ("deployed checkout v2.4", "a quantity or version"),
        ("It timed out after 30 minutes.", "a quantity or version"),
        ("It used 512 GiB.", "a quantity or version"),
        ("The connection was refused 41 times.", "a quantity or version"),
        ("There are nine replicas.", "a quantity or version"),
        ("The contract is for $1,520,000.", "a quantity or version"),
        ("It answered 503.", "a quantity or version"),
        ("The host is 10.0.4.1.", "a quantity or version"),
        ("服务重启8次", "a quantity or version"),
        ("The pod is checkout-7d9f-x2z.", "an identifier"),
        ("orders-db refused the connection.", "an identifier"),
        ("Raise max_connections.", "an identifier"),
        ("See /var/log/db.log.", "an identifier"),
        ("It is in CrashLoopBackOff.", "an identifier"),
        ("It was deployed at 09:14.", "a time"),
        ("The contract ends on March 14, 2026.", "a date"),
        ("The contract ends 2027-03-15.", "a date"),
    ],
)
def test_an_invented_fact_is_caught(claim, lacking):
    assert ungrounded(claim, [SOURCE]) == lacking


@pytest.mark.parametrize(
    ("words", "day", "right"),
    [
        ("next tuesday", "2026-03-03", True),
        ("next tuesday", "2026-03-10", True),
        ("next tuesday", "2026-03-11", False),
        ("next tuesday", "2026-03-17", False),
        ("last friday", "2026-02-27", True),
        ("tomorrow at 5", "2026-03-04", False),
        ("in 2 weeks", "2026-03-16", True),
        ("on 5 april", "2026-04-05", True),
        ("on 5 april", "2026-05-04", False),
        ("übermorgen", "2026-03-04", True),
    ],
)
def test_a_resolved_date_is_checked(words, day, right):
    assert dates.resolves(words, date.fromisoformat(day), today=date(2026, 3, 2)) is right


WORDS = st.lists(
    st.sampled_from([*"09:.,-/ _×%é次", "v1", "may ", "2026-13-45", "25:61", "ms", "two", "x"]), max_size=12
)


@given(WORDS.map("".join).filter(str.strip), WORDS.map("".join))
def test_any_text_is_judged_and_a_quotation_passes(claim, other):
    ungrounded(claim, [Evidence(other)])
    assert ungrounded(claim, [Evidence(f"{other}\n{claim}\n")]) is None
