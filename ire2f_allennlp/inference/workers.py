"""Threads that each run whole batches."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch


@contextmanager
def batch_workers(workers: int, cores_each: int = 1) -> Iterator[ThreadPoolExecutor]:
    """A pool whose threads keep to their share of the cores."""
    torch_threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(workers, initializer=use_cores, initargs=(cores_each,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(torch_threads)  # the workers changed the default of new threads


def use_cores(cores: int) -> None:
    torch.get_num_threads()  # torch's first call in a thread sets its count, so get that over with
    torch.set_num_threads(cores)
