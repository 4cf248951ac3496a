"""A user's own fields, filled by the scripted model."""

import json
from contextlib import ExitStack

import pytest
from typer.testing import CliRunner

from obsmem import InvalidRequest, Memory
from obsmem.cli import make_app
from obsmem_processors.fields import updated_fields
from obsmem_schemas.fields import Extracted
from obsmem_schemas.findings import Span
from tests.docs import code_blocks
from tests.model.forms import Contract, Incident
from tests.model.support import MONDAY, job_of
from tests.scripted_model import Completion, observation, prompt_of

CONTRACT = """Supply agreement AB7, ref x9
Between Acme Ltd of Ireland and Borg AS of Norway.
It starts on 1 April 2026 and runs for two years. It does not renew."""


def field(name, value, quote, source=1):
    return {"field": name, "sources": [source], "quote": quote, "value": value}


def with_fields(text, source, *fields):
    return Completion({"observations": [observation(text, source)], "fields": fields})


@pytest.fixture(params=["embedded", "kafka"])
def pipeline(request, model):
    """A memory that extracts incidents, and its deployment if it is on Kafka."""
    with ExitStack() as stack:
        if request.param == "embedded":
            yield stack.enter_context(Memory(extractors={"incident": Incident})), None
        else:
            deployment = request.getfixturevalue("deployment")
            deployment.start_worker(extractors={"incident": "tests.model.forms:Incident"}).ready()
            yield stack.enter_context(Memory(**deployment.settings, model=None)), deployment


def test_fields_are_filled_corrected_and_never_invented(model, pipeline):
    memory, deployment = pipeline
    model.next = [
        with_fields(
            "checkout is down.",
            1,
            field("incident.service", "checkout", "checkout is down"),
            field("incident.cause", "a full broker disk", "probably a full broker disk", 2),
            field("incident.owner", "Dana", "checkout is down"),
            field("incident.severity", "major", "checkout is down"),
        ),
        with_fields(
            "The cause is a synchronous mail call.",
            3,
            field("incident.cause", "a synchronous mail call", "the cause is a synchronous mail call", 3),
            field("incident.service", None, None, 3),
            field("incident.fix", "rolled back to v2.4.0", "we rolled back to v2.4.0", 3),
        ),
    ]
    guess = {"role": "assistant", "content": "It is probably a full broker disk."}
    memory.append("s", {"role": "tool", "content": "probe started\ncheckout is down"}, guess)
    memory.flush("s")
    assert memory.fields("s")["incident"]["cause"].value == "a full broker disk"
    memory.append("s", {"role": "assistant", "content": "I was wrong: the cause is a synchronous mail call."})
    memory.flush("s")

    found = memory.fields("s")["incident"]
    values = {
        "service": "checkout",
        "cause": "a synchronous mail call",
        "fix": None,
        "owner": None,
        "severity": "major",
    }
    assert {name: each.value for name, each in found.items()} == values
    assert (found["service"].span, found["cause"].span) == (Span(entry=1, line=2), Span(entry=3, line=1))
    assert memory.stats("s").dropped_fields == 2
    told = [item.field.value for item in memory.feed("s") if item.type == "field"]
    assert sorted(told[:3]) == ["a full broker disk", "checkout", "major"] and told[3:] == ["a synchronous mail call"]
    asked = [request for request in model.requests if len(request["messages"]) > 1]
    assert len(asked) == 2
    assert "The root cause" in prompt_of(asked[0])
    if deployment:
        records = (json.loads(each.value()) for each in deployment.records("context") if each.value())
        log = max((each for each in records if each["type"] == "memory"), key=lambda each: each["version"])
        assert {each["field"]: each.get("value") for each in log["fields"]} == values
    else:
        assert '"a synchronous mail call"' in CliRunner().invoke(make_app(), ["fields", "s"]).output
        assert (
            json.loads(CliRunner().invoke(make_app(), ["fields", "s", "--json"]).output)["incident"]["fix"]["value"]
            is None
        )
    memory.forget("s")
    assert memory.fields("s") == {}


ACME = {"name": "Acme Ltd", "country": "Ireland"}


@pytest.mark.parametrize("form", [Contract, Contract.model_json_schema()], ids=["pydantic", "schema"])
@pytest.mark.parametrize(
    ("name", "given", "kept"),
    [
        ("term_months", 24, 24),
        ("term_months", "24", 24),
        ("term_months", 2, None),
        ("term_months", 36, None),
        ("term_months", "two years", None),
        ("starts", "2026-04-01", "2026-04-01"),
        ("starts", "2026-01-04", None),
        ("starts", "1 April 2026", None),
        ("parties", [json.dumps(ACME)], [ACME]),
        ("parties", [ACME], [ACME]),
        ("parties", [ACME | {"country": "France"}], None),
        ("parties", [{"name": "Acme Ltd"}], None),
        ("code", "AB7", "AB7"),
        ("code", "AB8", None),
    ],
)
def test_a_value_must_fit_its_schema_and_its_source(model, run, form, name, given, kept):
    model.next = [with_fields("A supply agreement.", 1, field(f"contract.{name}", given, "supply  Agreement"))]
    result = run(job_of(("tool", CONTRACT)), extractors={"contract": form})
    assert {each.field: each.value for each in result.fields}[name] == kept
    assert result.model.dropped_fields == (kept is None)


@pytest.mark.parametrize(("given", "kept"), [("db-certs", True), ("the certs service", True), ("billing", False)])
def test_a_value_may_be_a_part_of_a_name_but_not_other_words(model, run, given, kept):
    model.next = [with_fields("It crashed.", 1, field("incident.service", given, "db-certs-757f crashed"))]
    result = run(job_of(("tool", "Service pod db-certs-757f crashed")), extractors={"incident": Incident})
    assert result.fields[0].value == (given if kept else None)


def test_the_manuals_example(model):
    (code,) = code_blocks("docs/models.md", "python")
    said = "its connection pool is too small"
    model.next = [with_fields("checkout is slow.", 1, field("incident.cause", said, said))]
    exec(code, names := {"__name__": __name__})
    assert names["cause"].value == said


def test_a_models_own_validators_run(model, run):
    model.next = [with_fields("A supply agreement.", 1, field("contract.code", "x9", "ref x9"))]
    assert run(job_of(("tool", CONTRACT)), extractors={"contract": Contract}).model.dropped_fields == 1


def test_a_late_event_does_not_undo_a_correction():
    new = Extracted(extractor="a", field="b", value="new", time=MONDAY)
    old = Extracted(extractor="a", field="b", value="old", time=MONDAY.replace(year=2020))
    assert updated_fields([new], [old]) == updated_fields([old], [new]) == (new,)


def test_a_schema_may_stand_in_a_file(model, run, tmp_path):
    (path := tmp_path / "form.json").write_text(json.dumps(Incident.model_json_schema()), encoding="utf-8-sig")
    assert len(run(job_of(("tool", CONTRACT)), extractors={"incident": str(path)}).fields) == 5


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"extractors": {"incident": Incident}, "model": None}, "extractors need a model"),
        ({"extractors": {"a": "tests.model.forms:Missing"}}, "cannot load 'a'.*Missing"),
        ({"extractors": {"a": "missing.json"}}, "No such file"),
        ({"extractors": {"a": {"type": "string"}}}, "properties"),
        ({"extractors": {"a": {"properties": {"b": {"type": "text"}}}}}, "no valid JSON Schema"),
        ({"extractors": {"a": {"properties": {"b": {"$ref": "other.json"}}}}}, "same schema"),
        ({"extractors": {"a.b": Incident}}, "a name is"),
        ({"extractors": {"a": {"properties": {f"f{n}": {} for n in range(101)}}}}, "at most 100 fields"),
    ],
)
def test_a_bad_declaration_is_a_clear_error(settings, words):
    with pytest.raises(InvalidRequest, match=words):
        Memory(**{"model": "any"} | settings)
