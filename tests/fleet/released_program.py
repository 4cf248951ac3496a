"""An agent written for the first release. It works until the file `stop` exists, and prints each turn's number."""

import sys
from itertools import count
from pathlib import Path

from obsmem import Memory

SESSIONS = [f"s{number}" for number in range(6)]

if __name__ == "__main__":
    with Memory(observe_tokens=1_500, reflect_tokens=800) as memory:
        for turn in count(1):
            session = SESSIONS[turn % len(SESSIONS)]
            log = "\n".join(f"09:15:{n % 60:02} {'INFO served' if n % 50 else 'ERROR lost'} {n}" for n in range(150))
            memory.append(
                session,
                {"role": "user", "content": f"turn {turn}: Never restart ledger-{turn}."},
                {"role": "tool", "tool": "logs", "content": f"turn {turn}\n{log * (8 if turn % 5 == 0 else 1)}"},
            )
            context = memory.context(session, timeout=120)
            assert context.text() and memory.recall(session, memory.stats(session).last_seq).text
            print(turn, flush=True)
            if Path(sys.argv[1]).exists():
                break
        memory.flush(SESSIONS[0])
        memory.forget(SESSIONS[0])
