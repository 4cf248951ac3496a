"""Memory for agent frameworks. Each module needs the extra of the same name, except for the recall tool."""

from obsmem.integrations.recall import RecallTool

__all__ = ["RecallTool"]
