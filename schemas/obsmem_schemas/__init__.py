"""Every record that obsmem stores or sends, as versioned pydantic models."""

describes_fields = True
"""Whether models read their fields' docstrings from the source, which is slow and serves only their JSON Schemas.
It counts when the first model is imported."""
