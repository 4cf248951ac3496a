"""Every setting. Each is an argument, a flag, or `OBSMEM_` plus its name in capitals."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from obsmem_processors.intake.settings import IntakeSettings
from obsmem_schemas.errors import InvalidRequest, explain
from obsmem_schemas.thresholds import Thresholds
from obsmem_streams.model.settings import ModelSettings

_TOPIC_NAME = r"^[A-Za-z0-9._-]{1,200}$"


class Settings(Thresholds, IntakeSettings, ModelSettings, BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="OBSMEM_", env_ignore_empty=True, extra="forbid", frozen=True, use_attribute_docstrings=True
    )

    data_dir: Path = Path("~/.obsmem")
    """Where embedded mode keeps its data, and where the archive is by default."""
    archive: str | None = None
    """A folder, or s3://bucket/prefix. On Kafka, workers and readers must share it."""
    originals_seconds: float | None = Field(None, gt=0, le=10**9)
    """Archived originals older than this are deleted. Never by default."""

    brokers: str | None = None
    """Kafka's host:port addresses, with commas between. With none, obsmem runs embedded."""
    topic_prefix: str = Field("obsmem.", pattern=_TOPIC_NAME)
    """Starts the name of every topic and consumer group."""
    partitions: int = Field(12, ge=1, le=10_000)
    """For topics that do not exist yet. It bounds the number of busy workers, and cannot change later."""
    replicas: int | None = Field(None, ge=1)
    """For topics that do not exist yet. Three by default, or as many as there are brokers."""
    session_timeout_seconds: float = Field(10, ge=1, le=300)
    """How long a worker may be silent before its partitions move."""
    compression: Literal["zstd", "lz4", "snappy", "gzip", "none"] = "zstd"
    """How records are compressed on their way to Kafka."""
    tls: bool = False
    """Connect to Kafka over TLS."""
    tls_ca_file: Path | None = None
    """Certificates to trust instead of the system's. Implies tls."""
    tls_certificate_file: Path | None = None
    """This client's certificate, in PEM, for brokers that ask for one. Implies tls."""
    tls_key_file: Path | None = None
    """Its private key, unless the certificate's file holds that too."""
    tls_key_password: SecretStr = SecretStr("")
    """The password of that key, if it is encrypted."""
    sasl_mechanism: Literal["SCRAM-SHA-256", "SCRAM-SHA-512", "PLAIN"] = "SCRAM-SHA-512"
    """How to log in to Kafka."""
    sasl_username: str | None = None
    """With a name, every Kafka client logs in."""
    sasl_password: SecretStr = SecretStr("")
    """The password for sasl_username."""
    plain_topic: str | None = Field(None, pattern=_TOPIC_NAME)
    """An existing topic of text or JSON whose records a worker takes as tool outputs."""
    plain_session_field: str | None = None
    """The field of those records, such as kubernetes.namespace, that names the session. By default the key does."""
    metrics_address: str | None = Field(None, pattern=r"^.+:[0-9]{1,5}$")
    """host:port on which a worker serves /metrics, /healthz and /readyz."""

    opensearch_url: str | None = Field(None, pattern=r"^https?://[^/\s]")
    """The address of OpenSearch, to search with it instead of SQLite. It may hold user:password@."""
    embedding_model: str | None = None
    """With a model, search re-ranks its best candidates by meaning."""
    embedding_url: str | None = Field(None, pattern=r"^https?://[^/\s]")
    """The OpenAI-compatible server of that model, such as http://localhost:8080/v1. By default OPENAI_BASE_URL."""
    embedding_api_key: SecretStr = SecretStr("")
    """The key for embedding_url. Without that setting, OPENAI_API_KEY is used."""

    url: str | None = None
    """The address of `obsmem serve`, to use it instead of SQLite or Kafka."""
    api_token: SecretStr | None = None
    """The token that a client sends. For a server it is the administrator's, which opens every session."""
    webhook_secrets: dict[str, list[Annotated[SecretStr, Field(min_length=1)]]] = {}
    """For each glob of sessions, the secrets whose signature lets a webhook write to them, as JSON."""
    alert_session_labels: list[str] = []
    """The labels whose values, joined by a slash, name an alert's session, as a JSON list. Else it is `alerts`."""

    proxy_openai_url: str = Field("https://api.openai.com/v1", pattern=r"^https?://[^/\s?#@]+(/[^\s?#]*)?$")
    """Where the proxy sends Chat Completions and Responses: the base URL that OpenAI's SDK would take."""
    proxy_anthropic_url: str = Field("https://api.anthropic.com", pattern=r"^https?://[^/\s?#@]+(/[^\s?#]*)?$")
    """Where the proxy sends Messages: the base URL that Anthropic's SDK would take."""
    proxy_max_tokens: int = Field(100_000, ge=1)
    """The most that a prompt from the proxy may take, with its system prompt and tools."""
    proxy_wait_seconds: float = Field(10, gt=0, le=900)
    """How long the proxy waits to read a session, before it sends the request on unchanged."""

    @field_validator("data_dir", "archive")
    @classmethod
    def _has_home(cls, place: Path | str | None) -> Path | str | None:
        try:
            Path(place or "").expanduser()
        except RuntimeError:
            raise ValueError("its ~ names no home folder; give a full path") from None
        return place

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(**{name: getattr(self, name) for name in Thresholds.model_fields})


def load_settings(**given: Any) -> Settings:
    try:
        return Settings(**given)
    except ValidationError as error:
        raise InvalidRequest(f"bad setting: {explain(error)}") from None
    except SettingsError as error:
        raise InvalidRequest(f"bad setting: {error}; lists and objects are written as JSON") from None
