"""Keeps an index up to date in the background, so that a search finds little left to do."""

import threading
import time
from collections.abc import Callable

from obsmem_schemas.errors import Unavailable
from obsmem_streams.logger import logger
from obsmem_streams.search.index import Index
from obsmem_streams.search.keeper import OUT_OF_TIME, Keeper

_QUIET_SECONDS = 0.5
_RETRY_SECONDS = 5.0
_TURN_SECONDS = 2.0
"""The longest that one session holds up the others."""


class IndexUpdater:
    def __init__(self, keeper: Keeper, index: Index, *, rest: float, wanted: Callable[[str], bool] = bool) -> None:
        """While events arrive, it pauses for `rest` times as long as it has worked."""
        self._keeper, self._index, self._rest, self._wanted = keeper, index, rest, wanted
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="obsmem-index", daemon=True)
        self.behind = 0
        self.is_failing = False
        self.must_survey = False
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(_TURN_SECONDS + 1)

    def _run(self) -> None:
        pause = _QUIET_SECONDS
        while not self._stopping.wait(pause):
            try:
                pause, self.is_failing = self._step(), False
            except Exception as error:  # Its owner has other work, and a search reports the same fault to its caller.
                cause = str(error) if isinstance(error, Unavailable) else type(error).__name__
                if not self._stopping.is_set():
                    logger().warning("indexing postponed", cause=cause)
                pause, self.is_failing = _RETRY_SECONDS, True

    def _step(self) -> float:
        afresh, self.must_survey = self.must_survey, False
        behind = [*filter(self._wanted, self._keeper.survey(afresh=afresh)[1])]
        self.behind = len(behind)
        if not behind:
            return _QUIET_SECONDS
        started, cursor = time.monotonic(), self._keeper.cursor
        unfinished = self._keeper.catch_up(behind, started + _TURN_SECONDS / (1 + self._rest))
        self._index.settle()
        if len(unfinished) == len(behind) and OUT_OF_TIME not in unfinished.values():
            raise Unavailable(unfinished[behind[0]])
        worked = time.monotonic() - started
        self._keeper.survey()
        return worked * self._rest if self._keeper.cursor != cursor else 0
