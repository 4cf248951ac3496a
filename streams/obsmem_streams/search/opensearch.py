"""The index of a fleet, on OpenSearch. Units and checkpoints share one index, so that they are lost together."""

import base64
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from opensearchpy import NotFoundError, OpenSearch, OpenSearchException, RequestError, helpers

from obsmem_processors.search.question import ParsedQuery
from obsmem_processors.search.terms import edition
from obsmem_processors.search.units import Unit, key_of
from obsmem_schemas.errors import InvalidRequest, Unavailable
from obsmem_streams.search.index import (
    FORMAT_VERSION,
    UNITS_OF_A_KIND,
    Candidates,
    Checkpoint,
    IndexLost,
    Scope,
    Update,
)
from obsmem_streams.search.opensearch_queries import (
    MAPPINGS,
    any_term,
    document,
    filters,
    only,
    required,
    weighed_terms,
)

_SECONDS = 30
_WINDOW = 10_000
"""The most hits that OpenSearch gives at once."""


class OpenSearchIndex:
    def __init__(self, url: str, deployment: str) -> None:
        try:
            self._client = OpenSearch(url, timeout=_SECONDS, max_retries=0)
        except (OpenSearchException, ValueError):
            raise InvalidRequest("bad setting: opensearch_url is not an address such as https://host:9200") from None
        self._address = url.rpartition("@")[2]  # Without the password.
        # Writes go by an alias, since a write to the name of a deleted index would create it without its mappings.
        self._name = f"obsmem-{key_of(deployment) % 2**64:016x}-{key_of(FORMAT_VERSION, edition()) % 2**16:04x}"

    def exists(self) -> bool:
        with self._reaching():
            return bool(self._client.indices.exists_alias(name=self._name))

    def open(self) -> str:
        with self._reaching():
            if not self.exists():
                self._create()
            [found] = self._client.indices.get_settings(index=self._name, name="index.uuid").values()
        return str(found["settings"]["index"]["uuid"])

    def checkpoints(self) -> dict[str, Checkpoint]:
        self.settle()
        return {each["session"]: Checkpoint.model_validate_json(each["value"]) for each in self._all(part="checkpoint")}

    def checkpoint(self, session: str) -> Checkpoint | None:
        found = self._get([key_of(session, "checkpoint")], "value")
        return Checkpoint.model_validate_json(found[0]["_source"]["value"]) if found else None

    def apply(self, update: Update) -> bool:
        session = update.session
        if self.checkpoint(session) != update.before:
            return False
        if update.drops_observations:
            self._delete(*only(session=session), {"terms": {"part": ["observation", "link"]}})
        if update.expired_before:
            entries = [{"range": {"entry": {"lt": update.expired_before}}}, {"terms": {"entry": update.expired}}]
            originals = {"terms": {"part": ["original", "listed"]}}
            self._delete(*only(session=session), originals, {"bool": {"should": entries}})
        self._write([{"_id": unit.key, "_source": document(unit)} for unit in update.units])
        checkpoint = {"session": session, "part": "checkpoint", "value": update.after.to_json().decode()}
        self._write([{"_id": key_of(session, "checkpoint"), "_source": checkpoint}])
        return True

    def remove(self, session: str, before: int | None = None) -> None:
        """The checkpoint goes last, so that a removal which is cut short is done again."""
        self._delete(*only(session=session), {"range": {"entry": {"gte": 0, "lt": before}}})
        for found in self._get([key_of(session, "checkpoint")], "value"):
            if before is None or Checkpoint.model_validate_json(found["_source"]["value"]).first < before:
                unchanged = {"if_seq_no": found["_seq_no"], "if_primary_term": found["_primary_term"]}
                with self._reaching():
                    self._client.delete(index=self._name, id=found["_id"], ignore=(404, 409), **unchanged)

    def settle(self) -> None:
        with self._reaching():
            self._client.indices.refresh(index=self._name)

    def candidates(self, question: ParsedQuery, scope: Scope, limit: int) -> Candidates:
        scoped = [{"exists": {"field": "terms"}}, *filters(scope)]
        with self._reaching():
            searched = self._client.count(index=self._name, body={"query": {"bool": {"filter": scoped}}})["count"]
        wanted = {"bool": {"must": any_term(question), "filter": [*scoped, *required(question)]}}
        counting = {"filters": {"filters": {term: {"term": {"terms": term}} for term in question.terms}}}
        if scope.filters.within:  # OpenSearch would weigh the terms by all tenants' units.
            counted = self._search(query=wanted, size=0, aggs={"terms": counting})
            wanted["bool"]["must"] = weighed_terms(_frequencies(counted), searched)
        size = min(2 * limit, _WINDOW)
        newest = ["_score", {"time": "desc"}]
        found = self._search(query=wanted, size=size, sort=newest, aggs={"terms": counting})
        hits, taken = [], Counter[int]()
        for hit in found["hits"]["hits"]:
            taken[likeness := hit["_source"]["likeness"]] += 1
            hits += [hit] * (taken[likeness] <= UNITS_OF_A_KIND)
        is_complete = len(found["hits"]["hits"]) < size and len(hits) <= limit
        if len(hits) < limit and not is_complete:  # Near-duplicates have crowded out the rest.
            others = self._search(query=wanted, size=limit, sort=newest, collapse={"field": "likeness"})
            hits += [hit for hit in others["hits"]["hits"] if hit["_source"]["likeness"] not in taken]
        return Candidates(_units(hits[:limit]), is_complete, searched, _frequencies(found))

    def listing(self, scope: Scope, limit: int) -> Candidates:
        order = "asc" if scope.filters.since else "desc"
        query = {"bool": {"filter": [*only(part="listed"), *filters(scope)]}}
        hits = self._search(query=query, size=limit + 1, sort=[{"time": order}, {"entry": order}])["hits"]["hits"]
        return Candidates(_units(hits[:limit]), len(hits) <= limit)

    def units(self, keys: Collection[int]) -> list[Unit]:
        return _units(self._get(keys, "value"))

    def observations(self, session: str, entries: range) -> list[Unit]:
        near = {"range": {"entry": {"gte": entries.start, "lt": entries.stop}}}
        query = {"bool": {"filter": [*only(session=session, part="observation"), near]}}
        return _units(self._search(query=query, size=_WINDOW)["hits"]["hits"])

    def vectors(self, model: str, keys: Collection[int]) -> dict[int, bytes]:
        found = ((int(each["_id"]), each["_source"]) for each in self._get(keys, "model,vector"))
        return {key: base64.b64decode(source["vector"]) for key, source in found if source.get("model") == model}

    def keep_vectors(self, model: str, vectors: Mapping[int, bytes]) -> None:
        changes = [
            {"_op_type": "update", "_id": key, "doc": {"model": model, "vector": base64.b64encode(vector).decode()}}
            for key, vector in vectors.items()
        ]
        self._write(changes, ignore_status=(404, 409))

    def close(self) -> None:
        self._client.close()

    def _create(self) -> None:
        body = {"mappings": MAPPINGS, "aliases": {self._name: {}}, "settings": {"auto_expand_replicas": "0-1"}}
        try:
            self._client.indices.create(index=f"{self._name}-units", body=body)
        except RequestError as error:
            if error.error != "resource_already_exists_exception":
                raise
            self._client.indices.put_alias(index=f"{self._name}-units", name=self._name)
            self._client.cluster.health(index=self._name, wait_for_active_shards=1)

    def _search(self, **body: Any) -> Any:
        body |= {"_source": ["value", "likeness"], "track_total_hits": False}
        with self._reaching():
            return self._client.search(index=self._name, body=body, allow_partial_search_results=False)

    def _all(self, **values: str) -> list[dict[str, Any]]:
        query = {"query": {"bool": {"filter": only(**values)}}}
        with self._reaching():
            return [hit["_source"] for hit in helpers.scan(self._client, query, index=self._name, size=5_000)]

    def _get(self, keys: Collection[int], fields: str) -> list[dict[str, Any]]:
        with self._reaching():
            found = self._client.mget(index=self._name, body={"ids": [*map(str, keys)]}, _source=fields)["docs"]
        for error in (each["error"]["type"] for each in found if "error" in each):
            failure = IndexLost if error == "index_not_found_exception" else Unavailable
            raise failure(f"OpenSearch at {self._address} cannot read {self._name}: {error}")
        return [each for each in found if each["found"]]

    def _write(self, actions: list[dict[str, Any]], **options: Any) -> None:
        with self._reaching():
            helpers.bulk(self._client, actions, index=self._name, require_alias=True, chunk_size=2_000, **options)

    def _delete(self, *conditions: dict[str, Any]) -> None:
        body = {"query": {"bool": {"filter": conditions}}}
        while True:
            self.settle()  # It deletes only what is visible, and has not changed since.
            with self._reaching():
                if not self._client.delete_by_query(index=self._name, body=body, conflicts="proceed")[
                    "version_conflicts"
                ]:
                    return

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except NotFoundError:
            raise IndexLost(f"OpenSearch at {self._address} has lost the index {self._name}") from None
        except helpers.BulkIndexError as error:
            [failed] = error.errors[0].values()  # Its reason may quote the unit.
            failure = IndexLost if failed["status"] == 404 else Unavailable
            raise failure(f"OpenSearch at {self._address} refused a write: {failed['error']['type']}") from None
        except OpenSearchException as error:
            status = getattr(error, "status_code", None)
            cause = f"it answered {status}" if isinstance(status, int) else f"no answer ({type(error).__name__})"
            raise Unavailable(f"cannot use OpenSearch at {self._address}: {cause}") from None


def _frequencies(found: Any) -> dict[str, int]:
    return {term: each["doc_count"] for term, each in found["aggregations"]["terms"]["buckets"].items()}


def _units(hits: list[dict[str, Any]]) -> list[Unit]:
    return [Unit.model_validate_json(hit["_source"]["value"]) for hit in hits]
