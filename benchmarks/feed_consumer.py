"""A plain Kafka consumer, which imports nothing of obsmem's. It prints a line for each record of a topic.

python benchmarks/feed_consumer.py BROKERS TOPIC
"""

import json
import sys

from confluent_kafka import Consumer

consumer = Consumer({"bootstrap.servers": sys.argv[1], "group.id": sys.argv[2], "auto.offset.reset": "earliest"})
consumer.subscribe([sys.argv[2]])
while True:
    for record in consumer.consume(1_000, 0.1):
        if not record.error():
            print(json.dumps({"key": record.key().decode(), "item": json.loads(record.value() or "null")}), flush=True)
