"""The bounds that keep every record smaller than its topic allows."""

MIB = 1024 * 1024

RECORD_BYTES = 8 * MIB
"""`max.message.bytes` of every topic."""

CONTENT_BYTES = 3 * MIB // 4
"""Of one entry as JSON, and the same again for its calls. More is digested, whatever its tokens."""

NATIVE_BYTES = MIB // 4
"""A larger native envelope stays in the archive."""

JOB_BYTES = 3 * MIB
BLOCK_BYTES = 1 * MIB
STATES_BYTES = 3 * MIB
"""Of the alerts in one job's result, and the same again for its readings."""
ALERT_TABLE_BYTES = 3 * MIB // 4
LOOK_TABLE_BYTES = MIB // 4

LOG_BYTES = 2 * MIB
"""A log this large is reflected whatever its tokens. At twice this, results wait."""

NAME_CHARS = 512
NESTING_LEVELS = 100
CALLS_PER_EVENT = 256
CALL_ID_CHARS = 64 * 1024
"""An id may carry a model's signature. The ids of one event may take half of CONTENT_BYTES together."""
LARGEST_NUMBER = 10**12
"""Of an imported entry, generation or version."""

FEED_SECONDS = 7 * 24 * 3600
"""How long the feed keeps an item."""
