"""The pipeline on Apache Kafka.

To follow an event, read `backend.py` (the client), `intake.py`, `sessions.py` and `runner.py`.
`worker.py` starts the last three, once `starting.py` has opened, checked and mended the topics.
"""
