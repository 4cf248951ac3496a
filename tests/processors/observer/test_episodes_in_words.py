from datetime import UTC, datetime, timedelta

import pytest

from obsmem_schemas.findings import Span
from tests.processors.observer.support import MONDAY, assistant, block_of, called, chatter, holding, log, tool, user

WORK = called("logs", {"pod": "api-1"}, log(300))


def said(*events):
    return [each for each in block_of([*WORK, *events]).observations if each.actor != "tool" and each.kind != "action"]


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("The root cause is probably the broker.", {"guess"}),
        ("I suspect the connection pool.", {"guess"}),
        ("This looks like it is caused by DNS.", {"guess"}),
        ("Vermutlich ist der Broker die Ursache.", {"guess"}),
        ("The root cause is a synchronous mail call in checkout.", {"conclusion"}),
        ("Checkout is slow because it waits for the mail server.", {"conclusion"}),
        ("I was wrong about the broker.", {"correction"}),
        ("I was wrong: the cause is a synchronous mail call.", {"correction", "conclusion"}),
        ("I was wrong, it is probably DNS.", {"correction", "guess"}),
        ("The broker is not the cause.", {"correction"}),
        ("I restarted the broker.", {"change"}),
        ("Scaled checkout from 3 to 8 replicas.", {"change"}),
        ("I've set MAIL_ASYNC=true.", {"change"}),
        ("Restarting the broker did not help.", {"change", "no_help"}),
        ("Latency is still 6s after the restart.", {"change", "no_help"}),
        ("I raised the limit to 2Gi, with no effect.", {"change", "no_help"}),
        ("Setting MAIL_ASYNC=true fixed it.", {"change", "helped"}),
        ("I rolled back to v41 and latency is back to 80ms.", {"change", "helped"}),
        ("I rolled the media-api back to 2.3.1 and uploads work again.", {"change", "helped"}),
        ("I restarted nginx and logins are succeeding now.", {"change", "helped"}),
        ("I restarted nginx and uploads fail again.", {"change"}),
        ("I restarted nginx and uploads should work again.", {"change"}),
        ("The rollback hasn't fixed the errors.", {"change", "no_help"}),
        ("The restart helped only briefly; errors are back.", {"change", "no_help"}),
        ("I restarted it but latency went back to 6s.", {"change"}),
        ("I raised the limit and throughput dropped to 0.", {"change"}),
        ("Check whether the proxy is causing it.", set()),
        ("The root cause is still unknown.", set()),
        ("I have not restarted the broker.", set()),
        ("If we restarted the broker, the queue would drain.", set()),
        ("The pod restarted 3 times.", set()),
        ("The queue is still long.", set()),
        ("Set DB_POOL_SIZE to 20.", set()),
    ],
)
@pytest.mark.parametrize("around", [WORK, chatter(100)], ids=["tools", "talk"])
def test_a_sentence_is_marked_by_its_part_in_an_episode(text, marks, around):
    found = [each for each in block_of([*around, assistant(text)]).observations if text[:-1] in each.text]
    assert {mark for each in found for mark in each.marks} == marks
    if marks:
        assert [each.kind for each in found] == ["statement" if marks == {"guess"} else "decision"]


def test_an_investigation_keeps_each_step_apart_from_its_guess():
    lines = said(
        assistant("I restarted the broker. The root cause is probably its disk."),
        assistant("Still slow."),
        user("I scaled it to 6."),
        assistant("Still slow."),
        assistant("I was wrong.\n\nCheckout calls the mail server in the request."),
        assistant("I set MAIL_ASYNC=true."),
        assistant("All good."),
    )
    assert [(each.marks, each.text) for each in lines] == [
        (("change",), "I restarted the broker."),
        (("guess",), "The root cause is probably its disk."),
        (("no_help",), "Still slow."),
        (("change",), "I scaled it to 6."),
        (("no_help",), "Still slow."),
        (("correction",), "I was wrong."),
        (("conclusion",), "Checkout calls the mail server in the request."),
        (("change",), "I set MAIL_ASYNC=true."),
        (("helped",), "All good."),
    ]


@pytest.mark.parametrize(
    "proposal",
    [
        "Restarting orders-db would clear it.",
        "Rolling back would fix it, because v41 has no such query.",
        "I recommend that we roll back.",
        "We could silence the alert, since it is noise.",
    ],
)
def test_a_proposal_is_kept_but_is_no_decision(proposal):
    for text in (proposal, f"The root cause is a lock on orders. {proposal}"):
        found = holding(block_of([*WORK, assistant(text)]), proposal)
        assert (found.text, found.kind, found.priority, found.marks) == (proposal, "plan", "medium", ())


def test_greetings_heartbeats_and_narration_add_nothing():
    idle = [
        user("Good morning! How are you?"),
        assistant("Hi Sam! I'm doing well, thanks. How can I help you today?"),
        user("Heartbeat: anything new?"),
        assistant("All quiet, nothing to report."),
        assistant("Let me check the logs first. Now I'll look at the events."),
        assistant("Would you like me to investigate further?"),
        user("Danke, tschüss!"),
    ]
    assert said(*idle) == list(block_of(idle).observations) == []


@pytest.mark.parametrize("reply", ["Yes", "No, not yet.", "ok", "All good."])
def test_a_bare_answer_stays_with_its_question(reply):
    question = "Would you like me to drop the staging tables?" if reply != "All good." else "Is the replica in sync?"
    assert [each.text for each in said(assistant(question), user(reply))] == [question, reply]


def test_an_answer_belongs_to_its_own_threads_question():
    asked = [assistant(f"Would you like me to drop {name}?", thread=name) for name in ("staging", "prod")]
    lines = said(*asked, user("Yes", thread="staging"))
    assert [each.text for each in lines] == ["Would you like me to drop staging?", "Yes"]


def at(day, hour=23, minute=59, second=59, month=3):
    return datetime(2026, month, day, hour, minute, second, tzinfo=UTC)


GIVEN = MONDAY + timedelta(seconds=1)  # 2 March 2026, 09:00:01.


@pytest.mark.parametrize(
    ("order", "end"),
    [
        ("Don't touch invoices for the next 2 hours.", GIVEN + timedelta(hours=2)),
        ("For the next half an hour, never page Dana.", GIVEN + timedelta(minutes=30)),
        ("Silence DiskFull for 90 minutes because the backup runs.", GIVEN + timedelta(minutes=90)),
        ("Answer in French for the next three days.", GIVEN + timedelta(days=3)),
        ("Please leave db-2 alone for an hour.", GIVEN + timedelta(hours=1)),
        ("Don't deploy until Friday.", at(6)),
        ("No deploys until Friday at 5pm UTC.", at(6, 17, 0, 0)),
        ("Until Friday, route all pages to Priya.", at(6)),
        ("Don't deploy for the next 2 hours and 30 minutes.", GIVEN + timedelta(minutes=150)),
        ("Page Dana until tomorrow.", at(3)),
        ("Do not restart it until 08:30.", at(3, 8, 30, 0)),
        ("Ignore the canary until 2026-03-09T12:00Z.", at(9, 12, 0, 0)),
        ("Keep replicas at 5 until April 15th.", at(15, month=4)),
        ("Don't merge until 5pm today.", at(2, 17, 0, 0)),
        ("Don't merge anything today.", at(2)),
        ("Don't merge for the rest of the week.", at(8)),
        ("Bitte bis zum 15. April nichts deployen.", at(15, month=4)),
        ("Don't deploy until the migration is done.", None),
        ("Don't deploy until 5 nodes are up.", None),
        ("Don't deploy until Friday's release is out.", None),
        ("Don't deploy until 5pm Pacific.", None),
        ("Do not deploy media-api until 17:00 PST.", at(3, 1, 0, 0)),
        ("Don't deploy until 5pm (CET) tomorrow.", at(3, 16, 0, 0)),
        ("Don't deploy until 17:00 JST.", at(3, 8, 0, 0)),
        ("Don't deploy until tomorrow 9am HST.", at(2, 19, 0, 0)),
        ("Don't deploy until Friday EST.", at(7, 4)),
        ("Don't deploy until 17:00 UTC+5:30.", at(2, 11, 30, 0)),
        ("Don't deploy until 17:00 GMT-3.", at(2, 20, 0, 0)),
        ("Don't deploy until 17:00 +0200.", at(2, 15, 0, 0)),
        ("Don't deploy until 2026-03-09T12:00:00-08:00.", at(9, 20, 0, 0)),
        ("Don't deploy until 17:00 CST.", None),
        ("Don't deploy until 17:00 (IST).", None),
        ("Don't deploy until 17:00 PT.", None),
        ("Don't deploy until 10:00-11:00.", None),
        ("Don't deploy until 17:00 UTC+25.", None),
        ("Don't deploy until 9am PST, 17:00 UTC.", None),
        ("Don't deploy for the next few days.", None),
        ("Never deploy before 9am.", None),
        ("Always keep backups for 30 days.", None),
        ("Don't keep backups for 30 days.", None),
        ("Don't page me about pods pending for 5 minutes.", None),
        ("After a deploy, don't restart anything for the next 2 hours.", None),
        ("Never touch prod, and don't deploy until Friday.", None),
        ("Don't deploy until Friday, and never touch the primary.", None),
        ("Don't repeat what you did today.", None),
    ],
)
def test_an_order_ends_only_when_it_says_so(order, end):
    [found] = block_of([user(order)]).observations
    assert (found.text, found.kind, found.valid_until) == (order, "instruction", end)


@pytest.mark.parametrize("text", ["Show the forecast for the next 2 hours.", "I didn't sleep until 3am."])
def test_a_time_alone_makes_no_order(text):
    [found] = block_of([user(text)]).observations
    assert (found.kind != "instruction", found.valid_until) == (True, None)


def test_a_lasting_order_does_not_end_with_its_neighbour_and_a_repeat_starts_anew():
    timed = "Don't touch invoices for the next hour."
    later = MONDAY + timedelta(minutes=50)
    block = block_of([user(f"Never restart the primary. {timed} A backfill runs."), user(timed, time=later)])
    assert [(each.text, each.valid_until) for each in block.observations] == [
        ("Never restart the primary.", None),
        (f"{timed} A backfill runs.", GIVEN + timedelta(hours=1)),
        (timed, later + timedelta(hours=1)),
    ]


@pytest.mark.parametrize("text", ["You can touch invoices again.", "The deploy freeze is lifted."])
def test_lifting_an_order_corrects_it(text):
    [found] = said(user(text))
    assert (found.kind, found.marks) == ("instruction", ("correction",))


def test_an_observation_knows_its_lines_and_all_its_sources():
    [order] = block_of([user("Hi!\n\n\nAlways use this layout:\n- title\n- total\n\nThanks.")]).observations
    assert order.spans == (Span(entry=1, line=4, last_line=6),)
    assert holding(block_of([user("Always be brief.")] * 80), "brief").ranges == ((1, 80),)


def test_every_sentence_kept_of_a_document_stands_in_its_span():
    lines = [line for event in chatter(300) for line in (event["content"], "")]
    observations = block_of([tool("\n".join(lines))]).observations
    assert observations
    for each in observations:
        spanned = " ".join(line for span in each.spans for line in lines[span.line - 1 : span.last_line] if line)
        assert spanned == each.text.replace(" … ", " ")
