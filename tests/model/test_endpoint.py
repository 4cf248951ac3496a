import asyncio
import json
import time
from types import SimpleNamespace

import pytest
from structlog.testing import capture_logs

from obsmem_schemas.errors import InvalidRequest
from obsmem_streams.model.limits import RateLimit
from tests.model.support import job_of
from tests.scripted_model import DROP, HANG, Completion, Raw, Status, entries_of, observation, shorten

JOB = job_of(("user", "Why is checkout slow today?"))


def check(processor):
    return processor.check()


def many(count):
    return lambda processor: asyncio.gather(*(processor.run(JOB) for _ in range(count)))


def test_the_request_follows_the_sdks_advice(model, run):
    run(JOB)
    [request] = model.requests
    assert (request["store"], "temperature" in request, "reasoning_effort" in request) == (False, False, False)
    assert request["max_completion_tokens"] == request["max_tokens"]
    schema = request["response_format"]["json_schema"]["schema"]
    for each in (schema, *schema["$defs"].values()):
        assert (each["required"], each["additionalProperties"]) == (list(each["properties"]), False)


def test_a_field_that_the_endpoint_refuses_is_left_out_from_then_on(model, with_processor):
    def choosy(request):
        refused = {"max_tokens", "response_format"} & set(request)
        return Status(400, f"Unsupported parameter: {min(refused)}") if refused else shorten(request)

    async def twice(processor):
        return [await processor.run(JOB), await processor.run(JOB)]

    model.script = choosy
    assert [result.block.author for result in with_processor(twice)] == ["model", "model"]
    assert model.calls == 4


@pytest.mark.parametrize("fault", [Status(429), Status(500), Status(503), DROP, Raw("<html>", "text/html"), Raw("{}")])
def test_a_passing_fault_is_retried(model, run, fault):
    model.next = [fault] * 3
    assert run(JOB).block.author == "model"


def test_a_rate_limit_is_waited_out_until_the_deadline(model, run):
    model.next = [Status(429)] * 7
    assert run(JOB).block.author == "model"
    model.outage = Status(429)
    assert run(JOB, model_deadline_seconds=0.3).block.author == "fallback"


def test_a_hung_model_is_left_alone_for_a_while_and_then_tried_again(model, with_processor, monkeypatch):
    monkeypatch.setattr("obsmem_streams.model.limits.time", clock := SimpleNamespace(monotonic=lambda: 0))

    async def outage_and_recovery(processor):
        await processor.check()
        model.outage = HANG
        results = [await processor.run(JOB) for _ in range(5)]
        model.outage, clock.monotonic = None, lambda: 61
        return [*results, await processor.run(JOB), await processor.run(JOB)]

    results = with_processor(outage_and_recovery, model_timeout_seconds=0.5)
    assert [result.block.author for result in results] == ["fallback"] * 5 + ["model"] * 2
    assert "stopped answering" in results[4].model.error
    assert model.calls == 1 + 2 + 2


def test_a_reasoning_model_gets_room_and_more_after_a_cut(model, run):
    model.next = [Completion("", "length")]
    assert run(JOB, reasoning_effort="low").block.author == "model"
    first, second = (request["max_completion_tokens"] for request in model.requests)
    assert (first > 16_000, second) == (True, 2 * first)
    assert model.requests[0]["reasoning_effort"] == "low"


def test_a_cut_in_a_full_window_halves_the_request(model, run):
    model.next = [Completion("", "length")]
    job = job_of(*(("user", f"Order {n} has shipped to the depot.") for n in range(4)))
    assert run(job, model_window_tokens=8_000).block.author == "model"
    assert [len(entries_of(request)) for request in model.requests] == [4, 2, 2]


def test_content_in_parts_is_read_without_the_reasoning(model, run):
    text = json.dumps({"observations": [observation("Asked why checkout is slow.", 1, actor="user")]})
    parts = [
        {"type": "thinking", "thinking": [{"text": "{}"}]},
        *({"type": "text", "text": each} for each in (text[:9], text[9:])),
    ]
    model.next = [Raw(json.dumps({"choices": [{"message": {"content": parts}}]}))]
    assert [each.text for each in run(JOB).block.observations] == ["Asked why checkout is slow."]


def test_no_call_comes_before_retry_after(model, run):
    arrivals = []

    def limited(request):
        arrivals.append(time.monotonic())
        return Status(429, headers={"retry-after": "0.3"}) if len(arrivals) == 1 else shorten(request)

    model.script = limited
    assert run(JOB).block.author == "model"
    assert arrivals[1] >= arrivals[0] + 0.3


@pytest.mark.parametrize("retry_after", ["86400", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_wait_longer_than_the_deadline_stops_all_calls(model, with_processor, retry_after):
    model.next = [Status(429, headers={"retry-after": retry_after})]
    assert {result.block.author for result in with_processor(many(3), model_concurrency=1)} == {"fallback"}
    assert model.calls == 1


def test_an_empty_account_is_not_retried(model, run):
    model.outage = Status(429, error_code="insufficient_quota")
    assert "quota" in run(JOB).model.error
    assert model.calls == 1


def test_calls_in_flight_are_limited_and_waiting_does_not_use_up_the_deadline(model, with_processor):
    async def warm_then_many(processor):
        await processor.check()
        return await many(24)(processor)

    model.delay_seconds = 0.2
    results = with_processor(warm_then_many, model_concurrency=2, model_deadline_seconds=2)
    assert model.most_in_flight == 2
    assert {result.block.author for result in results} == {"model"}


def test_the_deadline_ends_a_job(model, run):
    model.outage = HANG
    result = run(JOB, model_deadline_seconds=0.2)
    assert (result.block.author, result.model.error) == (
        "fallback",
        "the model did not finish the job within 0.2 seconds",
    )


@pytest.mark.parametrize(("requests", "tokens"), [(3, None), (None, 350)])
def test_no_minute_holds_more_than_its_limit(monkeypatch, requests, tokens):
    monkeypatch.setattr("obsmem_streams.model.limits.MINUTE_SECONDS", 0.05)

    async def take_ten():
        limit = RateLimit(requests, tokens)
        return [spend.time for spend in await asyncio.gather(*(limit.take(100) for _ in range(10)))]

    times = asyncio.run(take_ten())
    assert all(later >= earlier + 0.05 for earlier, later in zip(times, times[3:], strict=False))


def test_a_request_larger_than_the_token_limit_still_goes(run):
    assert run(JOB, model_tokens_per_minute=10).block.author == "model"


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (Status(401, "Incorrect API key: hush"), "check OPENAI_API_KEY"),
        (Status(404, "hush", "model_not_found"), "no model named 'scripted'"),
        (Status(400, "hush is not a valid model ID"), "no model named 'scripted'"),
    ],
)
def test_a_wrong_key_or_name_is_reported_at_once(model, run, with_processor, status, words):
    model.outage = status
    with capture_logs() as logs:
        result = run(JOB)
    assert words in result.model.error
    assert "hush" not in result.model.error
    assert [each["reason"] for each in logs if each["log_level"] == "error"] == [result.model.error]
    assert model.calls == 1
    with pytest.raises(InvalidRequest, match=words):
        with_processor(check)


def test_nothing_is_printed_on_the_hosts_standard_output(model, run, monkeypatch, capsys, caplog):
    monkeypatch.setattr("structlog.is_configured", lambda: False)
    model.outage = Status(401)
    run(JOB)
    assert capsys.readouterr().out == ""
    assert "check OPENAI_API_KEY" in caplog.text


@pytest.mark.parametrize("outage", [None, Status(503), DROP])
def test_an_outage_does_not_stop_a_worker_from_starting(model, with_processor, outage):
    model.outage = outage
    with_processor(check)
    assert model.calls == 1


def test_a_bad_address_or_a_missing_key_is_named(with_processor, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "127.0.0.1/v1")
    with pytest.raises(InvalidRequest, match="OPENAI_BASE_URL is no address"):
        with_processor(check)
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(InvalidRequest, match="OPENAI_API_KEY is not"):
        with_processor(check)
