"""Parsing in other processes, here or on a Dask cluster. A shard is one of the parser's windows."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from allennlp.common.util import import_module_and_submodules
from allennlp.errors import UserError

from ire2f_allennlp.extras import require
from ire2f_allennlp.formats.json_lines import Record
from ire2f_allennlp.inference import hardware
from ire2f_allennlp.inference.parser import Parser, windows
from ire2f_allennlp.inference.records import Result, Task, record_weight

_ATTEMPTS = 4  # a shard that outlives so many pools is what kills them
_loading = threading.Lock()

# Opens an executor, and gives it with the number of shards that it can work on at once.
Pool = Callable[[], AbstractContextManager[tuple[Executor, int]]]


@dataclass(frozen=True)
class Workers:
    """Each loads `model` with `options` once, after importing `packages`."""

    pool: Pool
    model: str
    options: tuple[tuple[str, Any], ...]
    packages: tuple[str, ...] = ()

    def run(self, task: Task, records: Iterable[Record]) -> Iterator[Result]:
        """In order. When a pool breaks, a new one takes up all the shards that were out."""
        loading = self.model, self.options, self.packages
        jobs = (partial(_work, loading, task, s) for s, _ in windows(records, record_weight))
        waiting: deque[Callable[[], list[Result]]] = deque()
        failures = 0
        while failures < _ATTEMPTS:
            try:
                with self.pool() as (executor, slots):
                    futures: deque[Future[list[Result]]] = deque(map(executor.submit, waiting))
                    while True:
                        while len(waiting) <= slots and (job := next(jobs, None)):
                            waiting.append(job)
                            futures.append(executor.submit(job))
                        if not waiting:
                            return
                        yield from futures.popleft().result()
                        waiting.popleft()
                        failures = 0
            except BrokenExecutor:
                failures += 1
        raise UserError("the workers keep dying on the same input; are they out of memory?")


def _work(loading: tuple[Any, ...], task: Task, records: list[Record]) -> list[Result]:
    with _loading:
        parser = _parser(*loading)
    return list(task.run(parser, iter(records)))


@cache
def _parser(model: str, options: tuple[tuple[str, Any], ...], packages: tuple[str, ...]) -> Parser:
    for package in packages:
        import_module_and_submodules(package)
    return Parser.load(model, **dict(options))


@contextmanager
def local_pool(processes: int) -> Iterator[tuple[Executor, int]]:
    context = multiprocessing.get_context("spawn")  # torch's threads do not survive a fork
    pool = ProcessPoolExecutor(processes, context, _start_worker)
    try:
        yield pool, processes
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()
    hardware.dedicate_process()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def dask_pool(address: str) -> Iterator[tuple[Executor, int]]:
    """Dask itself gives a lost worker's shards to the others."""
    distributed = require("distributed", "cluster")
    with ExitStack() as stack:
        try:
            client = stack.enter_context(distributed.Client(address, timeout=10))
        except (OSError, ValueError) as error:
            raise UserError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            yield client.get_executor(pure=False), 2 * max(sum(client.nthreads().values()), 1)
        except distributed.KilledWorker as error:
            raise BrokenExecutor from error
