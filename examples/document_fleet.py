"""A fleet of readers, each with a session of its own for one supplier's files.

pip install 'obsmem[documents]'
python examples/document_fleet.py
"""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from agent import WHO_ANSWERS, Message, answer, recalls, says
from paperwork import write_contract, write_folder

from obsmem import Memory, UnreadableFile

SUPPLIERS = range(1, 7)
QUESTION = "What notice does contract.pdf require for termination, and on which page does it say so?"


def stand_in(messages: list[Message]) -> Message:
    """Searches the one document, and quotes the best hit with its page."""
    if messages[-1]["role"] != "tool":
        return recalls(json.dumps({"query": "notice to terminate", "source": "contract.pdf"}))
    found = re.search(r"\[(page \d+)\].*?(\d+ days of notice)", messages[-1]["content"])
    return says(f"{found[2]}, on {found[1]}" if found else "The contract does not say.")


def review(memory: Memory, files: Path, supplier: int) -> str:
    session, report = f"supplier-{supplier}", []
    for path in sorted((files / session).iterdir()):
        try:
            memory.add_document(session, path, tags={"year": "2026"}, wait=True)
        except UnreadableFile as refusal:
            report.append(str(refusal))
    memory.flush(session)

    # An amended contract takes the old one's place, and a misfiled mail goes with all that was made of it.
    memory.add_document(session, files / f"amended-{supplier}.pdf", name="contract.pdf", tags={"year": "2026"})
    memory.erase(session, document="misfiled.eml")
    memory.flush(session)

    report.append(answer(memory, session, QUESTION, stand_in))
    return "\n".join(f"{session}: {line}" for line in report)


def main() -> None:
    print(WHO_ANSWERS)
    with TemporaryDirectory() as folder, Memory(data_dir=Path(folder, "data"), brokers=None, url=None) as memory:
        files = Path(folder)
        for supplier in SUPPLIERS:
            write_folder(files / f"supplier-{supplier}", supplier)
            write_contract(files / f"amended-{supplier}.pdf", supplier, notice_days=30 + 5 * supplier)
        with ThreadPoolExecutor(4) as readers:
            print(*readers.map(partial(review, memory, files), SUPPLIERS), sep="\n")

        print("\nThe cards of supplier-1:")
        for card in memory.documents("supplier-1"):
            print(f"{card.name}, version {card.version}, {card.tokens:,} tokens: {card.findings[0].text}")

        print("\nAcross the fleet:")
        print(memory.search("batches that failed", "supplier-*", max_tokens=150, tags={"year": "2026"}))
        print(f"Hits for the erased salary: {len(memory.search('salary of the auditor').hits)}")
        read = sum(memory.stats(session).raw_tokens for session in memory.sessions())
        held = sum(memory.context(session).tokens for session in memory.sessions())
        print(f"{len(SUPPLIERS)} sessions read {read:,} tokens, and their contexts hold {held:,}.")


if __name__ == "__main__":
    main()
