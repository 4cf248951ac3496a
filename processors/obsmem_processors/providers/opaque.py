"""Tells which strings of a provider's item are not text, and must come back byte for byte."""

import re

_OPAQUE_KEY = re.compile(r"(?i:signature|encrypted_?[a-z]+|redactedData|fingerprint|(?:^|_)id)$|[a-z]Id$")
_BINARY = re.compile(r"data:[\w/+.=;-]{0,200};base64,|[A-Za-z0-9+/=]{200}")
_BINARY_KEYS = frozenset({"data", "url", "image_url", "audio_url", "file_data", "image", "base64", "result"})


def is_binary(key: str, value: str) -> bool:
    return key in _BINARY_KEYS and _BINARY.match(value) is not None


def is_opaque(key: str, value: str) -> bool:
    """Binary data, an id or a signature."""
    return is_binary(key, value) or (_OPAQUE_KEY.search(key) is not None and " " not in value)
