"""A fleet of readers: each has a session of its own, and reads more contracts than its tail holds.

python examples/document_fleet.py
"""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from tempfile import TemporaryDirectory

from agent import WHO_ANSWERS, Message, answer, recalls, says

from obsmem import Memory

SUPPLIERS = 12
CONTRACTS = 5
QUESTION = "What notice does our first contract with this supplier require for termination?"


def contract(supplier: int, number: int) -> str:
    clauses = [
        f"Clause {n}. The supplier shall deliver the goods of schedule {n} to the buyer's warehouse within "
        f"{n % 20 + 5} working days of an order, and the buyer shall inspect them on arrival."
        for n in range(1, 61)
    ]
    days = 30 + 5 * supplier + number
    clauses[37] = f"Clause 38. Either party may terminate contract S{supplier}-{number} with {days} days of notice."
    return "\n\n".join(clauses)


def stand_in(supplier: int, messages: list[Message]) -> Message:
    """Searches the originals, which hold every word that the observations left out."""
    if messages[-1]["role"] != "tool":
        return recalls(json.dumps({"grep": f"terminate contract S{supplier}-1 with"}))
    found = re.search(r"\d+ days of notice", messages[-1]["content"])
    return says(found[0] if found else "The contract does not say.")


def review(memory: Memory, supplier: int) -> str:
    session = f"supplier-{supplier}"
    for number in range(1, CONTRACTS + 1):
        name = f"S{supplier}-{number}.txt"
        memory.append(session, {"role": "tool", "tool": "read", "source": name, "content": contract(supplier, number)})
    return f"{session}: {answer(memory, session, QUESTION, partial(stand_in, supplier))}"


def main() -> None:
    print(WHO_ANSWERS)
    # The threshold is low so that so few contracts reach it.
    with (
        TemporaryDirectory() as folder,
        Memory(data_dir=folder, brokers=None, url=None, observe_tokens=6_000) as memory,
    ):
        with ThreadPoolExecutor(4) as readers:
            print(*readers.map(partial(review, memory), range(1, SUPPLIERS + 1)), sep="\n")
        sessions = memory.sessions()
        read = sum(memory.stats(session).raw_tokens for session in sessions)
        held = sum(memory.context(session).tokens for session in sessions)
        print(f"{len(sessions)} sessions read {read:,} tokens, and their contexts hold {held:,}.")


if __name__ == "__main__":
    main()
