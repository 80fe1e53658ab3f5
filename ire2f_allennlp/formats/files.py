"""Lines in and out of files and pipes, for every format."""

import gzip
import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

from ire2f_allennlp.sentence import MAX_WORDS, InputError

FilePath = str | os.PathLike[str]

STANDARD_STREAM = "-"
MAX_LINE_BYTES = 1 << 20
MAX_BLOCK_LINES = 4 * MAX_WORDS  # leaves room for comments, ranges and empty nodes


def source_name(path: FilePath) -> str:
    return "<stdin>" if path == STANDARD_STREAM else str(path)


def read_lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """Yield each line with its number. Lines end at LF, and lose their trailing white space."""
    source, number = source_name(path), 0
    with _open_input(path) as file:
        try:
            for number, raw in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 2), b""), 1):
                if number == 1 and b"\r" in raw.strip():
                    raise InputError("lines end in CR alone; save them with LF or CRLF", source, 1)
                if len(raw) > MAX_LINE_BYTES + 1:
                    raise InputError("a line may have at most 1 MiB", source, number)
                # A byte-order mark starts a later line where files were joined.
                yield number, raw.rstrip().decode().removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            cause = f"byte 0x{error.object[error.start]:02x} is not UTF-8; save the file as UTF-8"
            raise InputError(cause, source, number) from None
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"damaged gzip file: {error}", source, number + 1) from None


def read_blocks(path: FilePath) -> Iterator[tuple[int, list[str]]]:
    """Yield each run of lines that are not blank, with the number of its first line."""
    block: list[str] = []
    for number, line in read_lines(path):
        if line:
            block.append(line)
            if len(block) > MAX_BLOCK_LINES:
                cause = f"no blank line in {MAX_BLOCK_LINES} lines; one must end each sentence"
                raise InputError(cause, source_name(path), number - MAX_BLOCK_LINES)
        elif block:
            yield number - len(block), block
            block = []
    if block:
        yield number - len(block) + 1, block


def _open_input(path: FilePath) -> AbstractContextManager[Any]:
    if path == STANDARD_STREAM:
        return nullcontext(sys.stdin.buffer)
    return gzip.open(path) if Path(path).suffix == ".gz" else Path(path).open("rb")


@contextmanager
def open_output(path: FilePath | None) -> Iterator[IO[bytes] | gzip.GzipFile]:
    """Open `path`, or standard output. A file is replaced only once the new one is whole."""
    if path is None or path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    opener: Any = gzip.open if Path(path).suffix == ".gz" else open
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device
        with opener(path, "wb") as file:
            yield file
        return
    target = Path(path).resolve()
    growing = target.with_name(target.name + ".partial")
    try:
        with opener(growing, "wb") as file:
            if target.exists():
                shutil.copymode(target, growing)
            yield file
        growing.replace(target)
    finally:
        # After a failure, keep the work done so far, if there is any.
        if growing.is_file() and not growing.stat().st_size:
            growing.unlink()
