"""Answering requests that wait at the same time with one call to the parser."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

MAX_WAITING = 256
_MAX_BATCH = 64


class QueueFull(Exception):
    pass


class Batcher:
    """A request never waits for company: a batch is whatever came during the last one."""

    def __init__(self, work: Callable[[list[Any]], list[Any]], thread: Executor) -> None:
        self.work = work
        self.thread = thread
        self.waiting: list[tuple[Any, asyncio.Future[Any]]] = []
        self.draining: asyncio.Task[None] | None = None

    async def answer(self, request: Any) -> Any:
        if len(self.waiting) >= MAX_WAITING:
            raise QueueFull(f"{MAX_WAITING} requests are waiting; try again shortly")
        future = asyncio.get_running_loop().create_future()
        self.waiting.append((request, future))
        if self.draining is None or self.draining.done():
            self.draining = asyncio.create_task(self._drain())
        return await future

    async def _drain(self) -> None:
        while batch := self.waiting[:_MAX_BATCH]:
            del self.waiting[:_MAX_BATCH]
            job = self.thread.submit(self.work, [request for request, _ in batch])
            (results,) = await asyncio.gather(asyncio.wrap_future(job), return_exceptions=True)
            for place, (_, future) in enumerate(batch):
                if future.cancelled():
                    continue
                if isinstance(results, BaseException):
                    future.set_exception(results)
                else:
                    future.set_result(results[place])
