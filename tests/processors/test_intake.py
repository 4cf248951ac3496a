import json

import pytest

from obsmem_processors.intake.admit import Intake
from obsmem_processors.intake.parse import parse_event
from obsmem_processors.intake.settings import IntakeSettings
from obsmem_schemas.errors import InvalidEvent
from obsmem_schemas.limits import JOB_BYTES
from tests.samples import START, contract, service_log


def parse(**fields):
    return parse_event(json.dumps({"session": "s", "role": "tool", "content": ""} | fields).encode(), 2**25)


def admit(settings=None, **fields):
    return Intake(IntakeSettings(**settings or {})).admit(parse(**fields), START)


@pytest.mark.parametrize("time", ["2026-03-02T09:00:00Z", "2026-03-02 09:00", "2026-03-02T10:00+01:00", 1772442000])
def test_spellings_of_a_time(time):
    assert parse(time=time).time == START


@pytest.mark.parametrize("time", ["01/02/2026", "0001-01-01T00:00:00+09:00"])
def test_an_unclear_time_is_refused(time):
    with pytest.raises(InvalidEvent, match="time"):
        parse(time=time)


def test_a_bom_capitals_and_a_numeric_id_are_taken():
    event = parse_event(b'\xef\xbb\xbf{"session": 7, "id": 81, "role": "User", "content": [NaN]}\r\n', 100)
    assert (event.session, event.id, event.role, event.content) == ("7", "81", "user", ["NaN"])


def test_machine_output_is_digested_and_a_document_of_the_same_size_is_not():
    log, document = admit(content=service_log(700)), admit(content=contract(1_000))
    assert min(log.entry.raw_tokens, document.entry.raw_tokens) > 15_000
    assert (log.entry.digested, log.original.content) == (True, service_log(700))
    assert (document.entry.content, document.original) == (contract(1_000), None)
    assert admit(content=contract(4_000)).entry.digested


def test_the_limit_can_be_set_for_a_tool_and_recall_has_none():
    settings = {"inline_tokens_by_tool": {"small": 500}}
    assert [admit(settings, tool=tool, content=service_log(100)).entry.digested for tool in ("small", "x")] == [1, 0]
    assert not admit(tool="recall", content=service_log(700)).entry.digested


def test_the_question_around_a_huge_paste_stays():
    content = admit(role="user", content=f"Look at this.\n{service_log(4_000)}Why is it slow?").entry.content
    assert (content[:13], content[-15:]) == ("Look at this.", "Why is it slow?")


def test_a_large_json_value_is_archived_whole_with_lines():
    value = [{"pod": f"api-{number}", "phase": "Running"} for number in range(2_000)]
    original = admit(content=value).original.content
    assert json.loads(original) == value
    assert original.count("\n") > 2_000


@pytest.mark.parametrize(
    "fields",
    [
        {"content": "\x00" * 2_000_000},
        {"content": " " * 4_000_000, "tool": "recall"},
        {
            "role": "assistant",
            "tool_calls": [{"id": f"c{n}", "name": "x", "arguments": "\x01" * 9_000} for n in range(200)],
        },
        {"role": "user", "native": {"format": "openai", "value": {"url": "data:image/png;base64," + "A" * 9_000_000}}},
    ],
    ids=["nul", "spaces", "calls", "image"],
)
def test_every_entry_fits_a_job_and_what_is_cut_is_archived(fields):
    admitted = admit(**fields)
    assert len(admitted.entry.to_json()) < JOB_BYTES
    assert admitted.original == parse(**fields)
    assert all(json.loads(call.arguments) for call in admitted.entry.tool_calls or ())


def test_an_envelope_is_redacted_but_its_signature_is_not():
    signature = "sk-" + "proj-" + "a1B2c3D4" * 6
    value = [{"type": "thinking", "signature": signature}, {"input": {"password": "hunter2hunter2", "key": signature}}]
    thinking, call = admit(role="assistant", native={"format": "anthropic", "value": value}).entry.native.value
    assert thinking["signature"] == signature
    assert "hunter2" not in str(call)
    assert signature not in str(call)


def test_redaction_can_be_extended_switched_off_or_waived_for_a_tool():
    text = "password=hunter2hunter2 for CUST-4471"
    assert "CUST-4471" not in admit({"redact_patterns": [r"CUST-\d+"]}, content=text).entry.content
    assert admit({"redact": False}, content=text).entry.content == text
    assert admit({"redact_exempt_tools": ["vault"]}, tool="vault", content=text).entry.content == text
    assert "hunter2" not in admit({"redact_exempt_tools": ["vault"]}, tool="logs", content=text).entry.content


def test_a_huge_blank_output_is_said_to_be_blank():
    assert admit(content=" " * 1_000_000).entry.content == "[blank: 1,000,000 characters of white space]"
