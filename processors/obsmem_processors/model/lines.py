"""What the Reflector's model reads of the log."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from obsmem_processors.model.background import date_of
from obsmem_processors.model.checks.evidence import Evidence
from obsmem_processors.model.prompts import defuse_tags
from obsmem_processors.tokens import count_tokens
from obsmem_schemas.observations import Observation


@dataclass(frozen=True)
class NumberedLine:
    number: int
    observation: Observation
    pinned: bool
    log_tokens: int
    """What it takes in the log, as the agent reads it."""

    @cached_property
    def labels(self) -> str:
        each = self.observation
        labels = (
            f"{each.time.date()} {each.time:%H:%M}",
            each.until and f"until {each.until.date()} {each.until:%H:%M}",
            each.actor,
            each.tool,
            each.arguments and f"({each.arguments})",
            each.source and f"({each.source})",
            each.kind,
            *each.marks,
            each.count > 1 and f"×{each.count}",
            each.subject and ("fixed" if each.kind == "alert" or each.remark else f"state-{each.sources[-1]}"),
            each.remark and f"({each.remark})",
            date_of(each) and f"about {date_of(each)}",
        )
        return " ".join(str(label) for label in labels if label)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.observation.text, self.labels, self.observation.time.date())

    def render(self) -> str:
        mark = "pinned" if self.pinned else self.observation.priority
        return f"[{self.number}] {mark} " + defuse_tags(" ".join(f"{self.labels}: {self.observation.text}".split()))

    @cached_property
    def tokens(self) -> int:
        return count_tokens(self.render()) + 1

    def within(self, max_tokens: int) -> Sequence["NumberedLine"]:
        return [self] if self.tokens <= max_tokens else []
