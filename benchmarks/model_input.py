"""How much of the mixed workload reaches the model, and at what cost in input tokens.

    python -m benchmarks.model_input [FOLDER_OF_LOGS]

It runs embedded mode with default thresholds against the scripted server, and counts the requests with tiktoken.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.workload import OUTPUT_TOKENS, PLANTED, mixed_workload
from obsmem import Memory
from obsmem_processors.tokens import count_tokens
from tests.scripted_model import ScriptedModel, is_reflection, prompt_of

MIN_SHARE = 0.99
"""Of the planted errors, both in the requests and in the final context."""
MAX_INPUT_PER_RAW_TOKEN = 0.15


def main() -> None:
    events = mixed_workload(Path(sys.argv[1]) if sys.argv[1:] else None)
    session = events[0]["session"]
    with ScriptedModel() as model, tempfile.TemporaryDirectory() as folder:
        os.environ.update(model.environment)
        with Memory(data_dir=folder) as memory:
            for event in events:
                memory.append(session, event)
            memory.flush(session)
            usage = memory.stats(session)
            in_log = set(PLANTED.findall(str(memory.context(session))))

    observing = [request for request in model.requests if not is_reflection(request)]
    reached = {code for request in observing for code in PLANTED.findall(prompt_of(request))}
    planted, found = Counter[int](), Counter[int]()
    for event in events:
        if codes := PLANTED.findall(event["content"]):
            tokens = count_tokens(event["content"])
            size = min(set(OUTPUT_TOKENS), key=lambda each: abs(each - tokens))
            planted[size] += len(codes)
            found[size] += len(reached.intersection(codes))
    for size in sorted(planted):
        print(f"outputs of {size:,} tokens: {found[size]} of {planted[size]} planted errors reached the model")
    print(f"{len(in_log)} of {planted.total()} are in the final context")

    def input_tokens(requests: list) -> int:
        return sum(count_tokens(prompt_of(each) + json.dumps(each["response_format"])) for each in requests)

    ratio = input_tokens(model.requests) / usage.raw_tokens
    print(f"{usage.raw_tokens:,} raw tokens, {model.calls} calls, {len(observing)} of them the Observer's")
    print(f"model input per raw token: {ratio:.3f}")
    print(f"rejected replies: {usage.rejected_replies}, fallbacks: {usage.fallbacks}")
    print(f"observations dropped: {usage.dropped_observations}, evicted: {usage.evicted_observations}")
    sys.exit(min(found.total(), len(in_log)) / planted.total() < MIN_SHARE or ratio > MAX_INPUT_PER_RAW_TOKEN)


if __name__ == "__main__":
    main()
