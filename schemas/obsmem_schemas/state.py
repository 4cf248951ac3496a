"""The records of a session's state that are not also on the context topic."""

from obsmem_schemas.base import Record, Value
from obsmem_schemas.context import Usage
from obsmem_schemas.erasure import Erasing
from obsmem_schemas.jobs import Erasure
from obsmem_schemas.thresholds import Thresholds


class Hold(Value):
    """Entries that were sent to the Observer and must stay raw as well: a request, or a call and its results."""

    thread: str | None = None
    seqs: tuple[int, ...]
    awaited: tuple[str, ...] = ()
    """The ids of calls whose results lie beyond the cut. Empty for a request."""
    hosted: bool | None = None
    """The provider answers one of them, so the thread may go on meanwhile."""


class Head(Record):
    """The small part of a session, rewritten for each batch. It names the other parts, which are written once."""

    usage: Usage
    thresholds: Thresholds = Thresholds()
    without_model: bool | None = None
    """It arrives with the thresholds."""
    sent_through: int = 0
    unsent_tokens: int = 0
    unsent_bytes: int = 0
    holds: tuple[Hold, ...] = ()
    observer_jobs: int = 0
    waiting: tuple[int, ...] = ()
    """The `first` of each result that cannot be applied yet."""
    log_version: int = 0
    log_bytes: int = 0
    first_block: int = 0
    block_count: int = 0
    reflection: str | None = None
    """The id of the reflector job that is out."""
    reflected_through: int = 0
    seen_pages: int = 0
    seen_lately: str = ""
    """Hashed ids that do not fill a page yet."""
    first_seen_page: int = 0
    filings: int = 0
    first_filing: int = 0
    erasure: Erasure | None = None
    sweeping: bool = False
    erasing: Erasing | None = None
    blanked: tuple[int, ...] = ()
    """Unsent entries that have been erased. The log holds their blanks, and their rows are deleted."""


class SeenPage(Record):
    ids: str
    """Hashes of event ids, end to end."""
