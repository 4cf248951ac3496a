"""Observational memory for agents with high-volume tool outputs."""
