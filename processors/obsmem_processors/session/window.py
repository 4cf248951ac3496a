"""Token counts by the minute, over the last hour."""

from datetime import datetime

from obsmem_schemas.context import Minute

Minutes = tuple[Minute, ...]


def add(minutes: Minutes, time: datetime, *, raw: int = 0, context: int = 0, model: int = 0) -> Minutes:
    """Adds tokens to the minute of `time`. An earlier time counts towards the newest minute, since clocks differ."""
    now = _minute_of(time)
    if minutes and minutes[-1].minute >= now:
        earlier, current = minutes[:-1], minutes[-1]
    else:
        earlier, current = last_hour(minutes, time), Minute(minute=now)
    return (
        *earlier,
        Minute(
            minute=current.minute,
            raw_tokens=current.raw_tokens + raw,
            context_tokens=current.context_tokens + context,
            model_tokens=current.model_tokens + model,
        ),
    )


def last_hour(minutes: Minutes, time: datetime) -> Minutes:
    start = _minute_of(time) - 59
    return tuple(minute for minute in minutes if minute.minute >= start)


def _minute_of(time: datetime) -> int:
    return int(time.timestamp() // 60)
