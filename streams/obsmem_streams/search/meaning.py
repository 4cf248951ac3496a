"""Re-ranks the best candidates by meaning, with any OpenAI-compatible embeddings endpoint."""

import math
import os
import struct
import time
from operator import mul

import httpx2
from pydantic import BaseModel, Field, ValidationError

from obsmem_processors.search.ranking import Scored
from obsmem_schemas.errors import Unavailable
from obsmem_streams.search.index import Index
from obsmem_streams.settings import Settings

RERANKED = 300
_SHARE = 0.4
"""Of the final score. The rest stays with the words, since embeddings blur names and numbers."""
_BATCH = 32
_INPUT_CHARS = 1_000
_SECONDS = 20.0
_OPENAI_URL = "https://api.openai.com/v1"


class _Embedding(BaseModel):
    index: int
    embedding: list[float] = Field(min_length=1)


class _Embeddings(BaseModel):
    data: list[_Embedding]


class Meaning:
    def __init__(self, settings: Settings, index: Index) -> None:
        self._model, self._index = str(settings.embedding_model), index
        base_url, key = (os.environ.get(name, "").strip() for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY"))
        self._url = f"{(settings.embedding_url or base_url or _OPENAI_URL).rstrip('/')}/embeddings"
        if settings.embedding_url:  # The key of one provider is never sent to another.
            key = settings.embedding_api_key.get_secret_value().strip()
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}

    def rerank(self, query: str, ranked: list[Scored]) -> list[Scored]:
        """Raises `Unavailable` if the endpoint fails. The vectors that it gave until then are kept."""
        best, rest = ranked[:RERANKED], ranked[RERANKED:]
        deadline = time.monotonic() + _SECONDS
        with httpx2.Client() as client:
            [wanted] = self._embed(client, [query], deadline)
            stored = self._index.vectors(self._model, [unit.key for _, unit in best])
            vectors = {key: vector for key, vector in stored.items() if len(vector) == len(wanted)}
            missing = [unit for _, unit in best if unit.key not in vectors]
            for start in range(0, len(missing), _BATCH):
                batch = missing[start : start + _BATCH]
                made = self._embed(client, [unit.text for unit in batch], deadline)
                new = {unit.key: vector for unit, vector in zip(batch, made, strict=True)}
                self._index.keep_vectors(self._model, new)
                vectors |= new
        direction = _unpacked(wanted)
        likenesses = [sum(map(mul, direction, _unpacked(vectors[unit.key]))) for _, unit in best]
        least, spread = min(likenesses), (max(likenesses) - min(likenesses)) or 1
        mixed = [
            Scored((1 - _SHARE) * score + _SHARE * best[0].score * (likeness - least) / spread, unit)
            for (score, unit), likeness in zip(best, likenesses, strict=True)
        ]
        mixed += [Scored((1 - _SHARE) * score, unit) for score, unit in rest]
        return sorted(mixed, key=lambda each: each.score, reverse=True)

    def check(self) -> None:
        with httpx2.Client() as client:
            self._embed(client, ["OK"], time.monotonic() + _SECONDS)

    def _embed(self, client: httpx2.Client, texts: list[str], deadline: float) -> list[bytes]:
        if self._url.startswith(_OPENAI_URL) and not self._headers:
            raise Unavailable("embedding_model is set, but neither OPENAI_API_KEY nor embedding_url")
        request = {"model": self._model, "input": [text[:_INPUT_CHARS].strip() or "-" for text in texts]}
        try:
            seconds = max(deadline - time.monotonic(), 0.001)
            response = client.post(self._url, json=request, headers=self._headers, timeout=seconds)
            if not response.is_success:
                raise Unavailable(f"the embeddings endpoint answered {response.status_code}")
            data = sorted(_Embeddings.model_validate_json(response.content).data, key=lambda each: each.index)
        except httpx2.TimeoutException:
            raise Unavailable(f"the embeddings took more than {_SECONDS:g} s") from None
        except ValidationError:
            data = []
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise Unavailable(f"cannot reach the embeddings endpoint ({type(error).__name__})") from None
        if len(data) != len(texts) or not all(math.isfinite(math.hypot(*each.embedding)) for each in data):
            raise Unavailable("the embeddings endpoint did not answer with a vector for each text")
        return [_packed(each.embedding) for each in data]


def _packed(vector: list[float]) -> bytes:
    """The vector scaled to length 1, as half-precision floats."""
    length = math.hypot(*vector) or 1
    return struct.pack(f"<{len(vector)}e", *(value / length for value in vector))


def _unpacked(vector: bytes) -> tuple[float, ...]:
    return struct.unpack(f"<{len(vector) // 2}e", vector)
