"""The default index: SQLite FTS5, in a file of its own or in memory."""

import json
import sqlite3
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from obsmem_processors.search.question import ParsedQuery
from obsmem_processors.search.units import IndexPart, Unit
from obsmem_streams.search.database import Database, packed, unpacked
from obsmem_streams.search.index import Candidates, Checkpoint, Scope, Update
from obsmem_streams.search.postings import TAGGED, Postings, conditions, session_term

_EACH = "(SELECT value FROM json_each(?))"


class SqliteIndex:
    def __init__(self, path: Path | None) -> None:
        self._database = Database(path)

    def exists(self) -> bool:
        return self._database.exists()

    def open(self) -> str:
        return str(self._query("SELECT id FROM about")[0][0])

    def checkpoints(self) -> dict[str, Checkpoint]:
        with self._database.connected() as db:
            rows = db.execute("SELECT name, checkpoint FROM sessions").fetchall()
            return {name: Checkpoint.model_validate_json(value) for name, value in rows}

    def checkpoint(self, session: str) -> Checkpoint | None:
        with self._database.connected() as db:
            row = db.execute("SELECT checkpoint FROM sessions WHERE name = ?", (session,)).fetchone()
            return Checkpoint.model_validate_json(row[0]) if row else None

    def apply(self, update: Update) -> bool:
        # Before the lock is taken, since this is most of the work.
        rows = [(unit, unit.indexed_terms(), unit.likeness()) for unit in update.units]
        with self._database.transaction() as db:
            if self.checkpoint(update.session) != update.before:
                return False
            db.execute("INSERT OR IGNORE INTO sessions (name) VALUES (?)", (update.session,))
            [(session,)] = db.execute("SELECT id FROM sessions WHERE name = ?", (update.session,))
            removed = 0
            if update.drops_observations:
                removed += _delete(db, "session = ? AND part >= ?", session, IndexPart.OBSERVATION)
            if update.expired_before:
                expired = f"session = ? AND part IN (0, 1) AND (entry < ? OR entry IN {_EACH})"
                removed += _delete(db, expired, session, update.expired_before, json.dumps(update.expired))
            if removed:
                db.execute("UPDATE about SET holds_removed = 1")
            removed += _delete(db, f"key IN {_EACH}", json.dumps([unit.key for unit in update.units]))
            _insert(db, session, rows)
            values = len(rows) - removed, update.after.to_json(), session
            db.execute("UPDATE sessions SET units = units + ?, checkpoint = ? WHERE id = ?", values)
        return True

    def remove(self, session: str, before: int | None = None) -> None:
        with self._database.transaction() as db:
            for (number,) in db.execute("DELETE FROM sessions WHERE name = ? RETURNING id", (session,)).fetchall():
                if _delete(db, "session = ?", number):
                    db.execute("UPDATE about SET holds_removed = 1")

    def settle(self) -> None:
        """FTS5 deletes a term by writing it again, marked. Only merging all its segments drops both."""
        if self._query("SELECT holds_removed FROM about") == [(0,)]:
            return
        with self._database.transaction() as db:
            db.execute("INSERT INTO terms (terms) VALUES ('optimize')")
            db.execute("UPDATE about SET holds_removed = 0")
        is_busy, *_ = self._query("PRAGMA wal_checkpoint(TRUNCATE)")[0]
        if is_busy:
            self._query("UPDATE about SET holds_removed = 1")

    def candidates(self, question: ParsedQuery, scope: Scope, limit: int) -> Candidates:
        with self._database.transaction("DEFERRED") as db:
            return Postings(db, question, scope, limit).candidates()

    def listing(self, scope: Scope, limit: int) -> Candidates:
        with self._database.transaction("DEFERRED") as db:
            found, values = conditions(db, scope)
            found += [] if scope.sessions is None else ["session IN (SELECT id FROM scope)"]
            found += [TAGGED] if scope.filters.tags else []
            order = "ASC" if scope.filters.since else "DESC"
            where = " AND ".join([f"part = {IndexPart.LISTED}", *found])
            sql = f"SELECT value FROM units WHERE {where} ORDER BY time {order}, id {order} LIMIT {limit + 1}"
            units = [unpacked(value) for (value,) in db.execute(sql, values).fetchall()]
        return Candidates(units[:limit], len(units) <= limit)

    def units(self, keys: Collection[int]) -> list[Unit]:
        return self._units(f"key IN {_EACH}", json.dumps([*keys]))

    def observations(self, session: str, entries: range) -> list[Unit]:
        where = "session = (SELECT id FROM sessions WHERE name = ?) AND part = ? AND entry >= ? AND entry < ?"
        return self._units(where, session, IndexPart.OBSERVATION, entries.start, entries.stop)

    def vectors(self, model: str, keys: Collection[int]) -> dict[int, bytes]:
        sql = f"SELECT key, value FROM vectors WHERE model = ? AND key IN {_EACH}"
        return dict(self._query(sql, model, json.dumps([*keys])))

    def keep_vectors(self, model: str, vectors: Mapping[int, bytes]) -> None:
        with self._database.transaction() as db:
            sql = "REPLACE INTO vectors SELECT key, ?, ? FROM units WHERE key = ?"
            db.executemany(sql, [(model, vector, key) for key, vector in vectors.items()])

    def close(self) -> None:
        self._database.close()

    def _units(self, where: str, *values: object) -> list[Unit]:
        with self._database.connected() as db:
            rows = db.execute(f"SELECT value FROM units WHERE {where}", values).fetchall()
            return [unpacked(value) for (value,) in rows]

    def _query(self, sql: str, *values: object) -> list[Any]:
        with self._database.connected() as db:
            return db.execute(sql, values).fetchall()


def _insert(db: sqlite3.Connection, session: int, rows: list[tuple[Unit, str, int]]) -> None:
    for unit, terms, likeness in rows:
        place = unit.key, session, unit.span.entry, unit.part, unit.time.timestamp()
        names = unit.tool, unit.thread, unit.source
        value = packed(unit)
        number = db.execute(f"INSERT INTO units VALUES (NULL{', ?' * 10})", (*place, *names, likeness, value)).lastrowid
        db.execute("INSERT INTO terms (rowid, words) VALUES (?, ?)", (number, f"{terms} {session_term(session)}"))


def _delete(db: sqlite3.Connection, where: str, *values: object) -> int:
    """FTS5 keeps no copy of a unit's terms, so it must be told them again."""
    rows = db.execute(f"SELECT id, key, session, value FROM units WHERE {where} ORDER BY id", values).fetchall()
    for number, key, session, value in rows:
        terms = f"{unpacked(value).indexed_terms()} {session_term(session)}"
        db.execute("INSERT INTO terms (terms, rowid, words) VALUES ('delete', ?, ?)", (number, terms))
        db.execute("DELETE FROM units WHERE id = ?", (number,))
        db.execute("DELETE FROM vectors WHERE key = ?", (key,))
    return len(rows)
