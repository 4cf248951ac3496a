"""One suite for both indexes, embedded, on real Kafka and over HTTP. OpenSearch is a real server."""

import json
import uuid
from datetime import timedelta

import pytest

from obsmem import InvalidRequest, Memory
from obsmem_processors.tokens import count_tokens
from tests.cluster import Deployment
from tests.samples import START, contract, service_log
from tests.search.support import assistant, look, solved_incident, texts, user
from tests.server.serving import serving

SMALL = {"observe_tokens": 3_000, "reflect_tokens": 600}


@pytest.fixture(scope="module")
def pipeline(kafka, tmp_path_factory):
    with Deployment(kafka, tmp_path_factory.mktemp("pipeline")) as deployment:
        deployment.start_worker().ready()
        yield deployment


@pytest.fixture(
    scope="module",
    params=["sqlite", "opensearch", "kafka-sqlite", pytest.param("kafka-opensearch", marks=pytest.mark.slow), "http"],
)
def memory(request, tmp_path_factory):
    settings = {"data_dir": tmp_path_factory.mktemp("data")} | SMALL
    if "kafka" in request.param:
        settings |= request.getfixturevalue("pipeline").settings
    if "opensearch" in request.param:
        settings["opensearch_url"] = request.getfixturevalue("opensearch").url
    if request.param == "http":
        with serving(**settings) as server, Memory(url=server.url) as memory:
            yield memory
    else:
        with Memory(**settings) as memory:
            yield memory


@pytest.fixture
def s():
    return f"s-{uuid.uuid4().hex[:8]}"


def test_a_hit_says_where_it_stands_and_recall_opens_that(memory, s):
    memory.append(s, *solved_incident(), thread="t1")
    hit = memory.search("consumer lagging", s).hits[0]
    assert (hit.session, hit.time, hit.role) == (s, START + timedelta(minutes=1), "tool")
    assert (hit.tool, json.loads(hit.arguments), hit.source, hit.thread) == (
        "logs",
        {"pod": "orders-7"},
        "orders.log",
        "t1",
    )
    assert "KafkaConsumerLag" in memory.recall(s, hit.span.entry, lines=str(hit.span.line)).text
    text = memory.search("consumer lagging", s).text
    assert text.startswith(f'== {s}, 2026-03-02 UTC ==\n#3 09:01 logs({{"pod": "orders-7"}}), from orders.log')


def test_it_matches_as_people_type(memory, s):
    said = {
        "We restarted the replicas.": ["RESTART replica", "restarting"],
        "Das Café in Zürich schließt.": ["cafe", "zurich", "schliesst"],
        "Raise max_pool_size.": ["pool size", "maxPoolSize", "max-pool-size"],
        "KafkaConsumerLag fired.": ["consumer lag", "kafkaconsumerlag", "kafka_consumer_lag"],
        "Look at orders-db-0 first.": ["orders db 0", "orders-db-0"],
        "Look at orders-db-1 next.": ["orders-db-1"],
        "It came from 10.1.11.1.": ["10.1.11.1"],
        "It came from 10.11.1.1.": ["10.11.1.1"],
        "数据库连接池已经耗尽。": ["连接池", "池"],
        "決済サーバーを再起動しました。": ["再起動", "ｻｰﾊﾞｰ"],
        "인증서가 만료되었습니다.": ["인증서 만료"],
        "Сертификаты истекли.": ["сертификатов"],
        "She bought a kayak.": ["buying"],
    }
    memory.append(s, *(user(text, thread=str(number)) for number, text in enumerate(said)))
    for text, queries in said.items():
        assert {query: texts(memory.search(query, s))[:1] for query in queries} == {query: [text] for query in queries}


def test_quotes_ask_for_a_phrase_and_nothing_else_is_syntax(memory, s):
    memory.append(s, user("The governing law is that of New York."), user("York has a new law.", thread="other"))
    assert texts(memory.search('law "new york"', s)) == texts(memory.search("“New York”", s))
    assert texts(memory.search('law "new york"', s)) == ["The governing law is that of New York."]
    assert not memory.search('"york new"', s).hits
    for query in (
        "law NOT york",
        'law "',
        "law*",
        "terms:law",
        "NEAR(law york)",
        "-law ^ {a} \\ / ' OR 1=1 --",
        "law\0",
    ):
        assert len(memory.search(query, s).hits) == 2, query
    for mistake, cause in (
        ({"query": " "}, "give words"),
        ({"query": "?!"}, "no letters"),
        ({"since": "soon"}, "since"),
    ):
        with pytest.raises(InvalidRequest, match=cause):
            memory.search(**mistake)


def test_globs_and_filters(memory, s):
    memory.append(f"{s}/a", user(f"{s} one", 0), user(f"{s} two", 10, thread="t"), user(f"{s} three", 20, source="x"))
    memory.append(f"{s}/b", *look("df", {}, f"{s} four", 30))
    memory.append(f"{s}x", user(f"{s} five"))

    def found(sessions=f"{s}/*", **filters):
        hits = memory.search(f'"{s}"', sessions, **filters).hits
        return sorted(hit.text.split()[1] for hit in hits)

    assert found() == ["four", "one", "three", "two"] and found("*") == found(f"{s}*") == sorted([*found(), "five"])
    assert found(f"{s}/[b-z]") == found(tool="df") == ["four"]
    assert (found(thread="t"), found(source="x")) == (["two"], ["three"])
    assert found(since=START + timedelta(minutes=10), until="2026-03-02T09:20") == ["three", "two"]
    assert memory.search("quince", f"{s}/z*").warnings == (f"No session matches {s}/z*.",)


def test_filters_alone_list_a_time_window_in_order(memory, s):
    memory.append(s, *(user(f"Step {minute}.", minute) for minute in range(100)))
    memory.flush(s)
    window = {"sessions": s, "since": START + timedelta(minutes=40), "until": START + timedelta(minutes=79)}
    assert texts(memory.search(**window)) == [f"Step {minute}." for minute in range(40, 80)]
    cut = memory.search(**window, max_tokens=200)
    assert texts(cut)[0] == "Step 40." and len(cut.hits) + cut.more == 40 and f"[{cut.more} more hits." in cut.text
    assert texts(memory.search(sessions=s, max_tokens=200))[:2] == ["Step 99.", "Step 98."]


def test_results_keep_to_the_budget_best_first(memory, s):
    needle = "Liability is capped at two million euros."
    memory.append(s, {"role": "tool", "tool": "read", "content": f"{contract(200)}\n\n{needle}\n\n{contract(40)}"})
    for budget in (1, 30, 80, 500, 5_000):
        found = memory.search("liability cap of the supplier", s, budget)
        assert count_tokens(found.text) <= budget and found.more + len(found.hits) > 1
        assert [hit.score for hit in found.hits] == sorted((hit.score for hit in found.hits), reverse=True)
    assert needle in texts(found)[0] and "Liability" in memory.search("liability cap", s, 80).text


def test_near_duplicates_are_one_hit_and_do_not_crowd_out_the_rest(memory, s):
    memory.append(f"{s}/odd", *look("logs", {}, "WARN the quota of the bucket was raised by an operator last night"))
    for number in range(12):
        memory.append(f"{s}/{number}", *look("logs", {}, f"ERROR quota exceeded after {number} requests", number))
    first, second = memory.search("quota exceeded", f"{s}/*").hits
    assert (first.session, second.session) == (f"{s}/11", f"{s}/odd") and f"{s}/10" in first.also_in


def test_a_word_in_one_of_many_like_lines_or_deep_in_json_is_found(memory, s):
    log = service_log(3_000).replace("09:20:00Z INFO GET /orders/", "09:20:00Z INFO GET /marmalade/")
    items = [
        {"name": f"pod-{number}", "zone": "".join(chr(97 + int(d)) for d in str(number)) + "ton"}
        for number in range(900)
    ]
    memory.append(
        s, {"role": "tool", "content": log}, {"role": "tool", "content": json.dumps({"items": items, "log": log})}
    )
    for word in ("marmalade", "hhhton"):
        hits = memory.search(word, s).hits
        assert word in hits[0].text
        for hit in (hit for hit in hits if hit.count == 1):  # A counted line's span is its first record.
            lines = hit.span.line and f"{hit.span.line}:{hit.span.last_line or hit.span.line}"
            assert word in memory.recall(s, hit.span.entry, path=hit.span.path, lines=lines).text


def test_an_id_that_the_index_leaves_out_is_not_passed_off_as_absent(memory, s):
    log = service_log(3_000)
    order = log.splitlines()[1_500].split("/")[2].split()[0]
    memory.append(s, {"role": "tool", "content": log}, user("Look at node-17."))
    assert f"No hit has {order}, but" in memory.search(f"order {order}", s).text and memory.recall(s, grep=order).text
    assert not memory.search("node-17", s).warnings


def test_an_event_is_found_at_once_and_after_its_observation_has_been_reflected_away(memory, s):
    memory.append(s, user("The spare key is under the gargoyle."))
    assert "gargoyle" in memory.search("spare keys", s).text
    for turn in range(6):
        memory.append(
            s, *(user(f"We decided that rack {turn}{n} moves to hall {n}, because it hums.", n) for n in range(20))
        )
        memory.flush(s)
        assert f"rack {turn}7 " in texts(memory.search(f"rack {turn}7", s))[0]
    assert memory.context(s).generation and "gargoyle" in memory.search("spare keys", s).text


def test_what_recall_returned_is_not_indexed_again(memory, s):
    memory.append(s, *look("recall", {"query": "gargoyle"}, "The key is under the gargoyle."))
    assert not memory.search("gargoyle", s).hits


def test_a_hit_in_an_incident_comes_with_its_ending_even_if_it_is_happening_again(memory, s):
    memory.append(f"{s}/old", *solved_incident())
    memory.flush(f"{s}/old")
    memory.append(f"{s}/new", *solved_incident(50_000)[:3])
    found = memory.search("KafkaConsumerLag", f"{s}/*")
    assert [hit.session for hit in found.hits[:2]] == [f"{s}/new", f"{s}/old"]
    assert "MAIL_ASYNC=true" in found.hits[1].ending[-1].text and "How it ended: #4 2026-03-02 09:02" in found.text


def test_an_ending_has_the_fix_and_no_retracted_cause_and_is_told_once_of_the_trouble_alone(memory, s):
    steps = [
        assistant("The root cause is a full disk.", 2),
        user("Don't restart nginx until 23:00.", 3),
        *look("whoami", {}, "gargoyle", 4),
        assistant("Scratch that, the disk is fine. The thumbnailer is leaking descriptors.", 5),
        assistant("I raised the nofile limit, but that did not help.", 6),
        assistant("I downgraded the thumbnailer to 2.3.1.", 7),
        user("You can restart nginx now.", 8),
    ]
    memory.append(s, *look("health", {}, "ERROR upload failed: Too many open files", 1), *steps)
    memory.flush(s)
    ending = [step["content"] for step in steps[4:7]]
    assert [each.text for each in memory.search("too many open files", s).hits[0].ending] == ending
    for query in ("root cause", "upload disk nofile"):
        rows = memory.search(query, s).text.split("\n")
        told = [sum(text in row for row in rows if "How it ended" in row) for text in ending]
        assert max(told) == 1 and all(text in "".join(rows) for text in ending)
    for query, word in (("restart nginx", "nginx"), ("gargoyle", "gargoyle")):
        assert {hit.ending for hit in memory.search(query, s).hits if word in hit.text} == {()}
    found = memory.search('"restart nginx"', s)
    assert "Superseded by #10" in found.text and "Holds until" not in found.text and "Ended" not in found.text
    found = memory.search("upload failed: too many open files, nginx", s, 4_000)
    assert found.more and found.text.endswith("too weak to show.]")


def test_what_was_superseded_says_so_and_names_the_latest(memory, s):
    memory.remember(s, "The ledger is kept in Lisbon.")
    for old, new in (("Lisbon", "Oslo"), ("Oslo", "Quito")):
        memory.flush(s)
        [earlier] = (each for block in memory.context(s).blocks for each in block.observations if old in each.text)
        memory.remember(s, f"It has moved to {new}.", replaces=earlier.id)
    memory.flush(s)
    found = memory.search('"Lisbon"', s)
    assert "Quito" in found.hits[0].superseded_by.text and "Superseded by #3" in found.text
    assert memory.search("Quito", s).hits[0].superseded_by is None


def test_forget_reaches_the_index_and_what_comes_later_is_found(memory, s):
    word = f"zy{s[2:].translate(str.maketrans('0123456789', 'ghijklmnop'))}"
    memory.append(s, user(f"We decided on {word}."), assistant("Noted."))
    memory.flush(s)
    assert memory.search(word).hits
    memory.forget(s)
    assert not memory.search(word).hits and not memory.search(word, s).hits
    memory.append(s, user("We decided on gargoyles."))
    assert texts(memory.search(f"decided {word}", s)) == ["We decided on gargoyles."]


def test_erase_takes_a_calls_arguments_from_its_result_and_leaves_the_rest(memory, s):
    memory.append(s, user("Never restart the walrus."), *look("lookup", {"name": "qzebrafish"}, "ERROR account locked"))
    memory.flush(s)
    assert len(memory.search("qzebrafish", s).hits) > 1
    memory.erase(s, entry=2)
    assert not memory.search("qzebrafish", s).hits and not memory.search("erased", s).hits
    assert "qzebrafish" not in memory.search("account locked", s).text
    assert memory.search("account locked", s).hits and memory.search("walrus", s).hits
