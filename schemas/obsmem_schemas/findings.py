"""What the digest finds in an output, and where."""

from typing import Literal

from obsmem_schemas.base import Value

Reason = Literal["failure", "cause", "odd", "change", "rare", "usual"]
"""Why a finding is worth knowing. A `cause` explains a failure near it; an `odd` record differs from its peers."""


class Span(Value):
    """A place in an original, in the terms that `recall` takes."""

    entry: int = 0
    line: int | None = None
    last_line: int | None = None
    path: str | None = None
    """A JSON pointer. With `line`, it names a string, and the lines are counted within that."""
    place: str | None = None
    """In a document, such as `page 12`."""


class Finding(Value):
    """One thing that a digest found in an output, in the source's own words. It is kept or dropped whole."""

    text: str
    """Without the owner and the count. What differs between the records counted stands in angle brackets."""
    rank: float
    """From 0 to 1, comparable between outputs. Distinct errors rank highest."""
    line: int
    """Where its first record starts in the original, from 1."""
    count: int = 1
    error: bool = False
    """A failure that was not logged as a mere warning."""
    reason: Reason | None = None
    owner: str | None = None
    """The pod, test, file or thread that all its records belong to."""
    span: Span | None = None
    """Its first record, with `entry` left at 0. None if that is just `line`."""
    pattern: str | None = None
    """A hash that is equal for records of the same kind in any output, whatever their values."""
    since: float | None = None
    until: float | None = None
    """The earliest and latest time of its records, in seconds. Sources may omit the zone or year, so only compare."""
    fields: dict[str, str] | None = None
    """The named values that it states and that all its records share, by their full dotted names."""

    @property
    def statement(self) -> str:
        return self.state(self.text, self.owner, self.count)

    @staticmethod
    def state(text: str, owner: str | None, count: int) -> str:
        """A text with its owner. A counted line names it last, in brackets, as the source may name it only once."""
        if not owner or owner == text:
            return text
        return f"{owner}: {text}" if count == 1 else f"{text}  [in {owner.replace('[', '(').replace(']', ')')}]"

    def span_in(self, entry: int) -> Span:
        return self.span.model_copy(update={"entry": entry}) if self.span else Span(entry=entry, line=self.line)
