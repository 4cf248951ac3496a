"""Every record that obsmem stores or sends, as versioned pydantic models."""
