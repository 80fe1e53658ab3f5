"""Lines from files and pipes, for every format."""

import codecs
import gzip
import hashlib
import io
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ire2f_allennlp.sentence import MAX_WORDS, InputError

FilePath = str | os.PathLike[str]

STANDARD_STREAM = "-"
MAX_LINE_BYTES = 1 << 20
MAX_BLOCK_LINES = 4 * MAX_WORDS  # leaves room for comments, ranges and empty nodes
_CHUNK_BYTES = 1 << 16
_GZIP_ERRORS = gzip.BadGzipFile, EOFError, zlib.error


class Source(NamedTuple):
    """An open input, whose start can be seen before it is read, even from a pipe."""

    name: str
    file: io.BufferedReader

    def head(self) -> bytes:
        try:
            return self.file.peek()
        except _GZIP_ERRORS as error:
            raise _damaged_gzip(error, self.name, 1) from None


Readable = FilePath | Source


@contextmanager
def open_source(path: FilePath) -> Iterator[Source]:
    with _open_input(path) as file:
        buffered = io.BufferedReader(file, _CHUNK_BYTES)
        try:
            yield Source(source_name(path), buffered)
        finally:
            buffered.detach()


def paths_of(paths: FilePath | Sequence[FilePath]) -> list[FilePath]:
    """A list of files, or their names joined by commas, or one."""
    if isinstance(paths, str) and not os.path.exists(paths):  # noqa: PTH110
        return list(paths.split(","))
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def source_name(path: Readable) -> str:
    if isinstance(path, Source):
        return path.name
    return "<stdin>" if path == STANDARD_STREAM else str(path)


def read_lines(path: Readable, errors: str = "strict") -> Iterator[tuple[int, str]]:
    """Yield each line with its number. Lines end at LF, and lose their trailing white space."""
    source, number, at_start = source_name(path), 0, True
    with _open_input(path) as file:
        try:
            for number, raw in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 2), b""), 1):
                if at_start and (line := raw.removeprefix(codecs.BOM_UTF8).strip()):
                    _check_start(line, source, number)
                if len(raw) > MAX_LINE_BYTES + 1:
                    raise InputError("a line may have at most 1 MiB", source, number)
                # A byte-order mark starts a later line where files were joined.
                text = raw.rstrip().decode(errors=errors).removeprefix("\ufeff")
                text = "" if text.isspace() else text
                at_start = at_start and not text
                yield number, text
        except UnicodeDecodeError as error:
            raise not_utf8(error, source, number) from None
        except _GZIP_ERRORS as error:
            raise _damaged_gzip(error, source, number + 1) from None


def read_text(path: Readable) -> Iterator[str]:
    """Yield a file's text in chunks, however long its lines are."""
    source, line = source_name(path), 1
    with _open_input(path) as file:
        try:
            _check_encoding(file.peek(2)[:2], source, line)
            for text in codecs.iterdecode(iter(partial(file.read, _CHUNK_BYTES), b""), "utf-8-sig"):
                line += text.count("\n")
                yield text
        except UnicodeDecodeError as error:
            raise not_utf8(error, source, line + error.object[: error.start].count(b"\n")) from None
        except _GZIP_ERRORS as error:
            raise _damaged_gzip(error, source, line) from None


def _damaged_gzip(error: Exception, source: str, line: int) -> InputError:
    return InputError(f"damaged gzip file: {error}", source, line)


def _check_start(line: bytes, source: str, number: int) -> None:
    """Name the faults of a whole file, which would otherwise pass for those of its first line."""
    _check_encoding(line, source, number)
    if b"\r" in line and _are_two_lines(*line.split(b"\r", 2)[:2]):
        raise InputError("lines end in CR alone; save them with LF or CRLF", source, number)


def _check_encoding(start: bytes, source: str, number: int) -> None:
    if start.startswith(b"\x1f\x8b"):
        raise InputError("this is gzip data; unpack it, or end its name in .gz", source, number)
    if b"\0" in start[:2] or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError("this is UTF-16, or not text; save the file as UTF-8", source, number)


def _are_two_lines(first: bytes, second: bytes) -> bool:
    """A cell may hold a CR too. Lines are a comment, or a row before its like or a blank line."""
    tabs = first.count(b"\t")
    is_like = second[:1].isdigit() and second.count(b"\t") == tabs
    return not tabs or (tabs >= 3 and (is_like or not second))


def not_utf8(error: UnicodeDecodeError, source: str, line: int) -> InputError:
    cause = f"byte 0x{error.object[error.start]:02x} is not UTF-8; save the file as UTF-8"
    return InputError(cause, source, line)


def read_blocks(path: Readable, errors: str = "strict") -> Iterator[tuple[int, list[str]]]:
    """Yield each run of lines that are not blank, with the number of its first line."""
    block: list[str] = []
    for number, line in read_lines(path, errors):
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


def _open_input(path: Readable) -> AbstractContextManager[Any]:
    if isinstance(path, Source):
        return nullcontext(path.file)
    if path == STANDARD_STREAM:
        return nullcontext(sys.stdin.buffer)
    return gzip.open(path) if Path(path).suffix == ".gz" else Path(path).open("rb")


def is_regular_file(path: FilePath) -> bool:
    """Whether it can be read twice."""
    return path != STANDARD_STREAM and Path(path).is_file()


def file_digest(path: FilePath) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
