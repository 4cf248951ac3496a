"""The median time of `append` and then `context`, rendered for OpenAI, on a session of about 30,000 tokens.

The old session has taken a hundred times the tokens of the young one. Each is topped up to the same size of context,
and the two take turns, so that they meet the same load on the machine.
"""

import statistics
import tempfile
import time
from itertools import chain, islice

from benchmarks.rig import main, report, rig, small_messages, tool_outputs
from obsmem import Memory

TOKENS = 30_000


def medians_ms(memory, logs):
    messages, outputs = small_messages(), tool_outputs(2_000, logs)

    def turn():
        return chain(islice(messages, 20), islice(outputs, 1))

    while memory.stats("old").raw_tokens < 100 * TOKENS:
        memory.append("old", *turn())
    memory.flush("old")
    times = {"young": [], "old": []}
    for session in times:
        while memory.context(session).tokens < TOKENS - 4_000:
            memory.append(session, *turn())
    for _ in range(101):
        for session, taken in times.items():
            began = time.perf_counter()
            memory.append(session, next(messages))
            memory.context(session).openai()
            taken.append(1000 * (time.perf_counter() - began))
    return {session: (statistics.median(taken), memory.context(session).tokens) for session, taken in times.items()}


def judge(mode, medians, most_ms):
    (young, young_tokens), (old, old_tokens) = medians.values()
    met = report(f"{mode}, append and context", young, most=most_ms, unit=" ms", detail=f"{young_tokens:,} tokens")
    detail = f"{old:.1f} ms, {old_tokens:,} tokens"
    return met & report(f"{mode}, a hundred times older", old / young, most=1.1, detail=detail)


def embedded(_, logs):
    with tempfile.TemporaryDirectory() as folder, Memory(data_dir=folder) as memory:
        return judge("Embedded", medians_ms(memory, logs), 10)


def kafka(brokers, logs):
    with rig(brokers) as bench, Memory(**bench.deployment.settings) as memory:
        bench.deployment.start_worker().ready()
        return judge("Kafka", medians_ms(memory, logs), 50)


if __name__ == "__main__":
    main(__doc__, {"embedded": embedded, "kafka": kafka})
