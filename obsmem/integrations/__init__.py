"""Memory for agent frameworks. Each module needs the extra of the same name, except for the tools."""

from obsmem.integrations.recall import RecallTool
from obsmem.integrations.remember import RememberTool

__all__ = ["RecallTool", "RememberTool"]
