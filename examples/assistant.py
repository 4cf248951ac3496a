"""An assistant inside a product: in a new thread, weeks later, it has the format that the user asked for.

python examples/assistant.py
"""

from datetime import UTC, datetime, timedelta
from tempfile import TemporaryDirectory

from agent import WHO_ANSWERS, Message, answer, observed, says

from obsmem import Memory

SESSION = "user-42"
FORMAT = "Always write my sales reports as three bullet points, with amounts in euros and no charts."


def past_thread(memory: Memory, days_ago: int, question: str, reply: str) -> None:
    time = datetime.now(UTC) - timedelta(days=days_ago)
    messages = [{"role": "user", "content": question, "time": time}, says(reply) | {"time": time}]
    memory.append(SESSION, *messages, thread=f"{days_ago}-days-ago")
    memory.flush(SESSION)  # A running memory does this by itself, once the session has been quiet for half an hour.


def stand_in(messages: list[Message]) -> Message:
    """Quotes what the observations say of reports."""
    return says("\n".join(["What I remember of your reports:", *observed(messages, "reports")]))


def main() -> None:
    print(WHO_ANSWERS)
    with TemporaryDirectory() as folder, Memory(data_dir=folder, brokers=None, url=None) as memory:
        past_thread(memory, 35, FORMAT, "I will.")
        for days_ago in range(30, 0, -3):
            past_thread(memory, days_ago, f"Has invoice {7000 + days_ago} been paid?", "Yes, it was paid this morning.")
        question = "Write this week's sales report: 41 orders, 18,200 in revenue, 3 refunds."
        print(answer(memory, SESSION, question, stand_in, thread="today"))


if __name__ == "__main__":
    main()
