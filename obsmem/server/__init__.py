"""The HTTP API and the inspector. A request passes `guard`, then `load`, then one route."""
