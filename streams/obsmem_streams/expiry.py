"""Deletes originals that have outlived `originals_seconds`."""

import asyncio
from datetime import UTC, datetime, timedelta

from obsmem_schemas.errors import Unavailable
from obsmem_streams.archive import Archive
from obsmem_streams.logger import logger


async def expire_originals(archive: Archive, seconds: float) -> None:
    while True:
        try:
            await asyncio.to_thread(archive.expire, datetime.now(UTC) - timedelta(seconds=seconds))
        except Unavailable as error:
            logger().warning("originals not expired", cause=str(error))
        await asyncio.sleep(min(seconds / 10, 6 * 3600))  # Each round lists the whole archive.
