"""Opens the index that the settings name."""

from importlib.util import find_spec
from pathlib import Path

from obsmem_schemas.errors import InvalidRequest
from obsmem_streams.search.index import Index
from obsmem_streams.search.sqlite import SqliteIndex
from obsmem_streams.settings import Settings


def open_index(settings: Settings, deployment: str, file: Path | None) -> Index:
    """OpenSearch if it is set, or else SQLite: in `file`, or in memory. Nothing is touched until it is used."""
    if not settings.opensearch_url:
        return SqliteIndex(file)
    if not find_spec("opensearchpy"):
        raise InvalidRequest("opensearch_url needs an extra: install obsmem[opensearch]")
    from obsmem_streams.search.opensearch import OpenSearchIndex

    return OpenSearchIndex(settings.opensearch_url, deployment)
