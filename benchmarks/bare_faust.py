"""The baseline: a stock Faust agent that only counts raw events. Prints events per CPU-second.

python -m benchmarks.bare_faust BROKERS TOPIC COUNT
"""

import asyncio
import os
import sys
import tempfile
import time

import faust


async def main(brokers, topic, total, folder):
    app = faust.App(
        f"{topic}-bare",
        broker=f"kafka://{brokers}",
        value_serializer="raw",
        key_serializer="raw",
        web_enabled=False,
        topic_disable_leader=True,
        datadir=folder,
        env_prefix="BARE_",
        loop=asyncio.get_running_loop(),
    )
    spent = asyncio.get_running_loop().create_future()

    @app.agent(app.topic(topic))
    async def count(stream):
        seen = 0
        async for _ in stream:
            seen += 1
            if seen == 1:
                began = time.process_time()
            if seen == total:
                spent.set_result(time.process_time() - began)

    app.finalize()
    await app.start()
    return total / await spent


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data:
        print(asyncio.new_event_loop().run_until_complete(main(*sys.argv[1:3], int(sys.argv[3]), data)), flush=True)
    os._exit(0)  # Faust's threads would keep the process alive.
