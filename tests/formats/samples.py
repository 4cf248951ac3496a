"""Lays out what a released version stored, as it stood on disk."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import cramjam


def unpack_embedded(version, folder):
    sample = Path(__file__).parent / version
    folder.mkdir(exist_ok=True)
    with closing(sqlite3.connect(folder / "obsmem.sqlite")) as database:
        database.executescript((sample / "embedded.sql").read_text())
    for stored in map(json.loads, (sample / "archive.jsonl").read_text().splitlines()):
        file = folder / "archives" / stored["path"]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(bytes(cramjam.zstd.compress(json.dumps(stored["record"]).encode())))
    return folder
