"""Writing a file so that no failure damages the one that it replaces."""

import gzip
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ire2f_allennlp.formats.files import STANDARD_STREAM, FilePath


class Output:
    """Compressed, it is a gzip member for each `save`, so that it can be cut after any of them."""

    def __init__(self, file: IO[bytes], compressed: bool = False) -> None:
        self.file = file
        self.compressed = compressed
        self._member: gzip.GzipFile | None = None

    def write(self, data: bytes) -> None:
        if self.compressed and self._member is None:
            self._member = gzip.GzipFile("", "wb", 6, self.file, mtime=0)
        # Under PYTHONUNBUFFERED, standard output may take only a part, and raise no error.
        rest = memoryview(data)
        while rest:
            rest = rest[(self._member or self.file).write(rest) :]

    def flush(self) -> None:
        if self._member is not None:
            self._member.close()
            self._member = None
        self.file.flush()

    def save(self) -> int:
        """Put all that was written on the disk, and return the file's size."""
        self.flush()
        os.fsync(self.file.fileno())
        return self.file.tell()


def partial_path(path: FilePath | None) -> Path | None:
    """Where an output grows. Standard output, a pipe or a device is written directly."""
    if path is None or path == STANDARD_STREAM:
        return None
    if Path(path).exists() and not Path(path).is_file():
        return None
    target = Path(path).resolve()
    return target.with_name(target.name + ".partial")


def record_path(partial: Path) -> Path:
    """Where a writer may note how much of a partial file is final."""
    return partial.with_name(partial.name + ".json")


@contextmanager
def open_output(path: FilePath | None, kept_bytes: int = 0) -> Iterator[Output]:
    """Open `path`, or standard output. It goes on after `kept_bytes` of an earlier partial file."""
    if path is None or path == STANDARD_STREAM:
        yield Output(sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    growing = partial_path(path)
    try:
        if growing and not kept_bytes:
            record_path(growing).unlink(missing_ok=True)  # it would vouch for other bytes
        with (growing or Path(path)).open("r+b" if kept_bytes else "wb") as file:
            output = Output(file, Path(path).suffix == ".gz")
            if kept_bytes:
                file.seek(file.truncate(kept_bytes))
            else:
                output.write(b"")  # an empty gzip file still has a member
            if growing and Path(path).exists():
                shutil.copymode(path, growing)
            try:
                yield output
            finally:
                output.flush()
            if growing:
                output.save()
        if growing:
            growing.replace(growing.with_suffix(""))
            record_path(growing).unlink(missing_ok=True)
    except OSError as error:
        error.filename = error.filename or path  # a full disk names no file
        raise
    finally:
        # After a failure, keep the work done so far, if there is any.
        if growing and growing.is_file() and not growing.stat().st_size:
            growing.unlink()
