"""The keyword arguments of `Memory`, for editors and type checkers. A test holds them to `Settings`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

from pydantic import SecretStr


class MemorySettings(TypedDict, total=False):
    """docs/configuration.md says what each one does. One that is left out comes from its `OBSMEM_*` variable."""

    model: str | None
    reflector_model: str | None
    observer_instructions: str
    reflector_instructions: str
    extractors: dict[str, Any]
    reasoning_effort: str | None
    reasoning_tokens: int
    model_window_tokens: int
    model_concurrency: int
    model_requests_per_minute: int | None
    model_tokens_per_minute: int | None
    model_timeout_seconds: float
    model_deadline_seconds: float
    inline_tokens: int
    inline_tokens_by_tool: dict[str, int]
    document_tokens: int
    max_event_bytes: int
    file_seconds: float
    read_images: bool
    redact: bool
    redact_patterns: list[str]
    redact_exempt_tools: list[str]
    observe_tokens: int
    keep_tokens: int | None
    reflect_tokens: int
    idle_seconds: float
    expire_seconds: float | None
    hourly_model_tokens: int | None
    ignore_alerts: list[str]
    data_dir: Path | str
    archive: str | None
    originals_seconds: float | None
    brokers: str | None
    topic_prefix: str
    partitions: int
    replicas: int | None
    session_timeout_seconds: float
    compression: Literal["zstd", "lz4", "snappy", "gzip", "none"]
    tls: bool
    tls_ca_file: Path | str | None
    tls_certificate_file: Path | str | None
    tls_key_file: Path | str | None
    tls_key_password: SecretStr | str
    sasl_mechanism: Literal["SCRAM-SHA-256", "SCRAM-SHA-512", "PLAIN"]
    sasl_username: str | None
    sasl_password: SecretStr | str
    plain_topic: str | None
    plain_session_field: str | None
    metrics_address: str | None
    opensearch_url: str | None
    embedding_model: str | None
    embedding_url: str | None
    embedding_api_key: SecretStr | str
    url: str | None
    api_token: SecretStr | str | None
    webhook_secrets: Mapping[str, Sequence[SecretStr | str]]
    alert_session_labels: list[str]
    proxy_openai_url: str
    proxy_anthropic_url: str
    proxy_max_tokens: int
    proxy_wait_seconds: float
