"""1,000 generated documents in ten sessions, with a worker killed midway, as a consumer of the feed sees them.

The worker dies where that repeats the most: after it has written to the feed, and before it has saved its state.
"""

import io
import json
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from email.message import EmailMessage
from html import escape
from pathlib import Path

import docx

from benchmarks.rig import main, report
from obsmem import Memory
from tests.cluster import Deployment, wait_for
from tests.samples import contract

SESSIONS = [f"documents/{number}" for number in range(10)]

_KILL = """
import os, signal
from obsmem_streams.kafka.publisher import Publisher

publish, cards = Publisher.publish, 0

async def publish_and_die(self, records, *more, **options):
    global cards
    offsets = await publish(self, records, *more, **options)
    cards += sum(each.topic.endswith(".feed") and b'"type":"card"' in (each.value or b"") for each in records)
    if cards >= {cards}:
        os.kill(os.getpid(), signal.SIGKILL)
    return offsets

Publisher.publish = publish_and_die
"""


@dataclass(frozen=True)
class Outcome:
    sent: Counter
    cards: Counter
    """By session and name, as `documents` lists them."""
    told: Counter
    """The same, of the distinct items that the consumer got."""
    records: int
    items: int
    versions: int
    """Distinct values, which is more than `items` if a repeat differed."""
    observations: int
    observations_on_context: int


def document(number):
    terms = contract(20 + number % 9 * 12, seed=number)
    text = f"Agreement {number} was signed by supplier {number * 7919 % 10_007}.\n\n{terms}"
    paragraphs = text.split("\n\n")
    match number // len(SESSIONS) % 4:
        case 0:
            return f"{number}.txt", text.encode()
        case 1:
            body = "".join(f"<p>{escape(each)}</p>" for each in paragraphs)
            return f"{number}.html", f"<!doctype html><html><body>{body}</body></html>".encode()
        case 2:
            mail = EmailMessage()
            mail["From"], mail["To"], mail["Subject"] = "ana@example.com", "ravi@example.com", paragraphs[0]
            mail.set_content(text)
            return f"{number}.eml", mail.as_bytes()
    made, file = docx.Document(), io.BytesIO()
    for each in paragraphs:
        made.add_paragraph(each)
    made.save(file)
    return f"{number}.docx", file.getvalue()


def run(deployment, documents, at_once):
    """Sends `at_once` documents, flushes, and goes on. The second worker starts when the first has died."""
    output = deployment.folder / "consumed.jsonl"
    command = [sys.executable, Path(__file__).with_name("feed_consumer.py"), deployment.settings["brokers"]]
    doomed = deployment.start_worker(prelude=_KILL.format(cards=documents // 2)).ready()
    sent = Counter()
    with Memory(**deployment.settings) as memory, output.open("w") as file:
        consumer = subprocess.Popen([*command, deployment.topic("feed")], stdout=file)
        try:
            for start in range(0, documents, at_once):
                for number in range(start, start + at_once):
                    name, data = document(number)
                    memory.add_document(session := SESSIONS[number % len(SESSIONS)], data, name=name)
                    sent[session, name] += 1
                _flush(memory, deployment, doomed)
            assert doomed.process.poll() == -9, doomed.log
            cards = Counter((name, card.name) for name in SESSIONS for card in memory.documents(name) if card.finished)
            total = len(deployment.records("feed"))
            wait_for(lambda: output.read_bytes().count(b"\n") >= total, "the consumer")
        finally:
            consumer.kill()
            consumer.wait()
    records = [json.loads(line) for line in output.read_text().splitlines()]
    items = {record["key"]: record["item"] for record in records}
    logs = (
        json.loads(each.value()) for each in deployment.records("context") if b"/memory/" in each.key() and each.value()
    )
    return Outcome(
        sent=sent,
        cards=cards,
        told=Counter((item["session"], item["card"]["name"]) for item in items.values() if item["type"] == "card"),
        records=len(records),
        items=len(items),
        versions=len({json.dumps(record) for record in records}),
        observations=sum(item["type"] == "observation" for item in items.values()),
        observations_on_context=sum(len(block["observations"]) for log in logs for block in log["blocks"]),
    )


def _flush(memory, deployment, doomed):
    def is_done():
        if doomed.process.poll() is not None and len(deployment.workers) == 1:
            deployment.start_worker()
        return all(each.done() for each in flushes)

    with ThreadPoolExecutor(len(SESSIONS)) as threads:
        flushes = [threads.submit(memory.flush, session) for session in SESSIONS]
        wait_for(is_done, "the flush", 900)
    for each in flushes:
        each.result()


def feed(brokers, _):
    with tempfile.TemporaryDirectory() as folder, Deployment(brokers, folder, partitions=12) as deployment:
        seen = run(deployment, 1_000, 1_000)
    once = sum(seen.cards[each] == seen.told[each] == 1 for each in seen.sent)
    detail = (
        f"{seen.records:,} records of {seen.items:,} items, of which {seen.observations:,} are observations. "
        f"The context topic carried {seen.observations_on_context:,} copies of observations."
    )
    met = [
        report("Documents with one card, seen finished", 100 * once / len(seen.sent), least=100, unit="%"),
        report("Records for each item", seen.records / seen.items, most=1.1, detail=detail),
    ]
    return all(met) and seen.cards == seen.told == seen.sent and seen.versions == seen.items


if __name__ == "__main__":
    main(__doc__, {"feed": feed})
