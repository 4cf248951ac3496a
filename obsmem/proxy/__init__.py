"""Memory for agents that change only their base URL. `obsmem/server/proxy.py` has the routes."""
