"""A quick test for a pattern in a long text."""

from collections.abc import Callable

from pydantic_core import SchemaValidator, core_schema


def finder(pattern: str) -> Callable[[str], bool]:
    """Pydantic's Rust engine scans many times faster than `re`. It finds nothing in text with a lone surrogate."""
    return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")).isinstance_python
