"""Threads that each run whole batches."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch


@contextmanager
def batch_workers(threads: int) -> Iterator[ThreadPoolExecutor]:
    """A pool whose threads use one core each, which beats splitting every small product."""
    torch_threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(threads, initializer=_use_one_core)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(torch_threads)  # the workers changed the default of new threads


def _use_one_core() -> None:
    torch.get_num_threads()  # torch's first call in a thread sets its count, so get that over with
    torch.set_num_threads(1)
