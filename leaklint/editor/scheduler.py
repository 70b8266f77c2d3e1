"""Decides when open files are reviewed, and keeps that work off the thread that reads messages."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from leaklint.editor.buffers import Buffers
from leaklint.editor.project import stamps_of
from leaklint.editor.review import Review, review

T = TypeVar("T")

# Many editors cannot watch files for a server, so it looks for itself.
_POLL_SECONDS = 1.0


class Scheduler:
    """`publish` is given a file's URI and its new review, or None once it is closed."""

    def __init__(self, buffers: Buffers, publish: Callable[[str, Review | None], None]) -> None:
        self._buffers, self._publish = buffers, publish
        self._worker = ThreadPoolExecutor(1, "leaklint-review")
        self._reviews: dict[str, Review] = {}
        self._pending: dict[str, asyncio.Task[None]] = {}

    def schedule(self, uri: str, delay: float = 0) -> None:
        """Review a file after `delay`. Earlier work on it is dropped, whether begun or not."""
        if stale := self._pending.get(uri):
            stale.cancel()
        self._pending[uri] = asyncio.create_task(self._review(uri, delay))

    async def current(self, uri: str) -> Review | None:
        """The review of a file as it is now; None if it changes before that is ready."""
        snapshot = self._buffers.snapshot(uri)
        while (task := self._pending.get(uri)) and not task.done():
            await asyncio.wait([task])
        latest = self._reviews.get(uri)
        return latest if latest and latest.snapshot == snapshot else None

    async def work(self, function: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._worker.submit(function))

    def look_at_disk(self) -> None:
        """Review the files whose configuration, baseline or imported modules have changed."""
        for uri, latest in self._reviews.items():
            task = self._pending.get(uri)
            if (task is None or task.done()) and stamps_of(latest.stamps) != latest.stamps:
                self.schedule(uri)

    def keep_looking(self) -> None:
        asyncio.get_running_loop().call_later(_POLL_SECONDS, self.keep_looking)
        self.look_at_disk()

    async def _review(self, uri: str, delay: float) -> None:
        await asyncio.sleep(delay)
        if snapshot := self._buffers.snapshot(uri):
            previous = self._reviews.get(uri)
            self._reviews[uri] = await self.work(lambda: review(snapshot, previous))
        else:
            self._reviews.pop(uri, None)
        del self._pending[uri]
        self._publish(uri, self._reviews.get(uri))
