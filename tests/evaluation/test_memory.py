import json
import random

import pytest
import typer
from typer.testing import CliRunner

from obsmem import InvalidRequest, Unavailable
from obsmem.cli.eval_memory import memory
from obsmem.evaluation.memory.formats import read_cases
from tests.processors.observer.support import made_up_words
from tests.scripted_model import Completion, ScriptedModel, Status, prompt_of

app = typer.Typer()
app.command()(memory)


def filler(number):
    rng = random.Random(number)
    return [f"You could try the {made_up_words(rng, 3)}, if you like that." for _ in range(number)]


def longmemeval(id, category, answer="Biscuit"):
    return {
        "question_id": id,
        "question_type": category,
        "question": f"What is my greyhound called? ({id})",
        "answer": answer,
        "question_date": "2023/05/30 (Tue) 23:40",
        "haystack_dates": ["2023/05/21 (Sun) 10:00", "2023/05/20 (Sat) 02:21"],
        "haystack_session_ids": ["other", "answer_1"],
        "answer_session_ids": ["answer_1"],
        "haystack_sessions": [
            [{"role": "assistant", "content": text} for text in filler(150)],
            [{"role": "user", "content": "Last week I adopted a greyhound named Biscuit.", "has_answer": True}],
        ],
    }


LOCOMO = {
    "sample_id": "conv-1",
    "conversation": {
        "speaker_a": "Ana",
        "session_10_date_time": "9:05 am on 2 June, 2023",
        "session_10": [{"speaker": "Bo", "text": text} for text in filler(200)],
        "session_2_date_time": "1:56 pm on 8 May, 2023",
        "session_2": [{"speaker": "Ana", "text": "I moved to Porto in 2019.", "blip_caption": "a photo of a tram"}],
        "session_11_date_time": "9:05 am on 3 June, 2023",
    },
    "qa": [
        {"question": "When did Ana move?", "answer": 2019, "category": 2},
        {"question": "Is Ana European?", "answer": "Probably", "category": 3},
        {"question": "Where did Bo move?", "adversarial_answer": "Porto", "category": 5},
    ],
}


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(value):
        path = tmp_path / "cases.json"
        path.write_bytes(value if isinstance(value, bytes) else json.dumps(value).encode())
        return path

    return save


@pytest.fixture
def model(monkeypatch):
    """A scripted reader that looks for one word, and a scripted judge that compares strings."""

    def script(request):
        asked = request["messages"][-1]["content"]
        if request["model"] == "reader":
            return Completion({"answer": "Biscuit" if "Biscuit" in asked else "unknown"})
        paper = json.loads(asked)
        return Completion({"correct": paper["given"] in paper["accepted"]})

    with ScriptedModel(script) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


def run(*arguments):
    return CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)


def figures(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def test_locomo_is_read_in_order_with_speakers_times_and_captions(saved):
    name, [case] = read_cases(saved([LOCOMO]))
    assert name == "LoCoMo"
    assert case.transcript().startswith(
        "2023-05-08 13:56\nAna: I moved to Porto in 2019. [a photo of a tram]\n2023-06-02"
    )
    assert [(each.category, each.answers) for each in case.questions] == [
        ("temporal", ("2019",)),
        ("open-domain", ("Probably",)),
        ("adversarial", ()),
    ]


def test_no_label_of_longmemeval_reaches_the_memory(saved):
    _, [case, abstention] = read_cases(saved([longmemeval("q1", "user"), longmemeval("q2_abs", "user")]))
    assert "Biscuit" in case.turns[0].text
    assert "answer" not in str([turn.event() for turn in case.turns])
    assert abstention.questions[0].answers == ()


def test_documents_are_read_from_json_lines_as_people_save_them_and_from_squad(saved):
    line = json.dumps({"input": "Rent is due.", "instructions": ["When?"], "outputs": ["due"]}).encode()
    name, cases = read_cases(saved(b"\xef\xbb\xbf" + line + b"\r\n\r\n" + line))
    assert (name, len(cases), cases[1].questions[0].answers) == ("L-Eval", 2, ("due",))
    asked = {"id": "a", "question": "When?", "answers": [{"text": "due", "answer_start": 8}]}
    article = {"title": "Rent", "paragraphs": [{"context": "Rent is due.", "qas": [asked]}]}
    name, [batch] = read_cases(saved({"version": "1.1", "data": [article, article]}))
    assert (name, [turn.source for turn in batch.turns], len(batch.questions)) == ("SQuAD", ["Rent", "Rent"], 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[{", "not JSON"),
        (b"\xff\xfe", "not JSON"),
        (b"", "is not a LongMemEval"),
        ([{"role": "user"}], "is not a LongMemEval"),
        ([LOCOMO, {"conversation": {}}], "LoCoMo record 2: qa: is missing"),
        ([longmemeval("q", "user") | {"question_date": "soon"}], "record 1: 'soon' is not a date"),
        ([longmemeval("q", "user") | {"haystack_dates": []}], "differ in length"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(saved, content, cause):
    with pytest.raises(InvalidRequest, match=cause):
        read_cases(saved(content))


def test_without_a_model_it_counts_answers_kept_beside_the_baselines(saved, tmp_path):
    result = figures(saved([LOCOMO]), "--results", "each.jsonl")
    kept = {method: (share["count"], share["of"]) for method, share in result["kept"].items()}
    assert (kept["obsmem"], kept["newest tokens"], kept["BM25 retrieval"]) == ((1, 1), (0, 1), (0, 1))
    assert result["compression"] == result["source_tokens"] / result["context_tokens"] > 3
    assert (result["accuracy"], result["authors"]) == (None, ["extractive"])
    assert ["kept" in json.loads(line) for line in (tmp_path / "each.jsonl").read_text().splitlines()] == [
        True,
        False,
        False,
    ]
    assert "not accuracy" in run(saved([LOCOMO])).stdout


def test_bm25_finds_what_the_question_names(saved):
    assert figures(saved([longmemeval("q1", "user")]))["kept"]["BM25 retrieval"]["count"] == 1


def test_accuracy_is_given_by_category_per_question_and_as_their_mean(saved, model, tmp_path):
    cases = [longmemeval("q1", "user"), longmemeval("q2", "user"), longmemeval("q3", "update", "Rex")]
    accuracy = figures(saved(cases), "--reader", "reader", "--judge", "judge")["accuracy"]
    assert {name: share["share"] for name, share in accuracy["categories"].items()} == {"user": 1, "update": 0}
    assert (accuracy["per_question"]["share"], accuracy["mean_of_categories"]) == (2 / 3, 0.5)
    written = [json.loads(line) for line in (tmp_path / "cases.hypotheses.jsonl").read_text().splitlines()]
    assert written == [{"question_id": id, "hypothesis": "Biscuit"} for id in ("q1", "q2", "q3")]
    assert prompt_of(model.requests[0]).count("Today is") == 1
    assert "Today is Tuesday, 2023-05-30" in prompt_of(model.requests[0])


def test_a_failed_run_goes_on_where_it_stopped(saved, model, tmp_path):
    arguments = (
        saved([longmemeval("q1", "user"), longmemeval("q2", "user")]),
        "--reader",
        "reader",
        "--judge",
        "judge",
    )
    model.next += [Completion("It is Biscuit."), Completion("Yes."), Status(401)]
    with pytest.raises(Unavailable, match="goes on from here"):
        run(*arguments)
    [checkpoint] = (tmp_path / "data" / "evaluations").iterdir()
    checkpoint.write_text(checkpoint.read_text() + '\n{"case": 1, "num')
    model.requests.clear()
    assert figures(*arguments)["accuracy"]["per_question"] == {"count": 2, "of": 2, "share": 1}
    assert ["(q2)" in prompt_of(request) for request in model.requests] == [True, True]
    assert not checkpoint.exists()


def test_a_refusal_is_wrong_and_a_missing_verdict_is_reported(saved, model):
    model.next += [Completion(None, refusal="No."), Completion("Biscuit"), Completion("Hmm."), Completion("Hmm.")]
    printed = run(
        saved([longmemeval("q1", "a"), longmemeval("q2", "a")]), "--reader", "reader", "--judge", "judge"
    ).stdout
    assert "no verdict on 1 answer" in printed
    assert printed.count(" 0.0%") >= 3


def test_a_judge_needs_a_reader(saved):
    with pytest.raises(InvalidRequest, match="needs --reader"):
        run(saved([LOCOMO]), "--judge", "judge")
