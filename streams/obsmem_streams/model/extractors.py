"""Loads the `extractors` setting."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic import BaseModel, PydanticUserError, ValidationError

from obsmem_processors.fields import MOST_FIELDS
from obsmem_processors.model.extractor import Extractor

_NAME = re.compile(r"[\w-]{1,64}")
_SCHEMA_CHARS = 20_000


def load_extractors(declared: Mapping[str, Any]) -> list[Extractor]:
    """Raises `ValueError`, which names the extractor and the cause."""
    extractors = []
    for name, form in declared.items():
        try:
            extractors.append(_load(name, form))
        except json.JSONDecodeError as error:
            raise ValueError(f"cannot load {name!r}: {form} is not JSON: {error}") from None
        except (
            ValueError,
            TypeError,
            OSError,
            ImportError,
            AttributeError,
            RecursionError,
            PydanticUserError,
        ) as error:
            raise ValueError(f"cannot load {name!r}: {error}") from None
    if sum(len(each.fields) for each in extractors) > MOST_FIELDS:
        raise ValueError(f"there may be at most {MOST_FIELDS} fields in all")
    return extractors


def _load(name: str, form: Any) -> Extractor:
    if not _NAME.fullmatch(name):
        raise ValueError("a name is up to 64 letters, digits, hyphens and underscores")
    if isinstance(form, Path) or (isinstance(form, str) and form.lower().endswith(".json")):
        form = json.loads(Path(form).expanduser().read_bytes())
    elif isinstance(form, str):
        form = resolve_name(form)
    is_model = isinstance(form, type) and issubclass(form, BaseModel)
    schema = form.model_json_schema() if is_model else form
    if not isinstance(schema, dict) or not schema.get("properties"):
        raise ValueError("it must be a pydantic model with fields, or a JSON Schema with `properties`")
    if len(json.dumps(schema)) > _SCHEMA_CHARS:
        raise ValueError(f"its schema is longer than {_SCHEMA_CHARS:,} characters")
    return Extractor(name, schema, partial(_fits_model, form) if is_model else partial(_fits, _validator(schema)))


def _validator(schema: dict[str, Any]) -> Any:
    from jsonschema import Draft202012Validator, FormatChecker, SchemaError, validators  # Slow to load.

    kind = validators.validator_for(schema, Draft202012Validator)
    try:
        kind.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"it is no valid JSON Schema: {error.message}") from None
    if any(not reference.startswith("#") for reference in _references(schema)):
        raise ValueError("a `$ref` must point into the same schema")  # Another would be fetched.
    return kind(schema, format_checker=FormatChecker())


def _references(part: Any) -> Iterator[str]:
    for key, value in part.items() if isinstance(part, dict) else enumerate(part if isinstance(part, list) else ()):
        yield from [value] if key in ("$ref", "$dynamicRef") and isinstance(value, str) else _references(value)


# Fields are filled one at a time, so only the faults of the field itself count, and not that others are missing.


def _fits(validator: Any, field: str, value: Any) -> bool:
    return not any(error.path for error in validator.iter_errors({field: value}))


def _fits_model(model: type[BaseModel], field: str, value: Any) -> bool:
    try:
        model.model_validate_json(json.dumps({field: value}), strict=True)
    except ValidationError as error:
        return not any(each["loc"][:1] == (field,) for each in error.errors())
    return True
