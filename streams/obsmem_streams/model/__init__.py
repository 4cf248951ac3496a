"""Calls a model through the openai SDK. Only `client` loads the SDK."""
