"""Lines from files and pipes, for every format."""

import codecs
import gzip
import hashlib
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from ire2f_allennlp.sentence import MAX_WORDS, InputError

FilePath = str | os.PathLike[str]

STANDARD_STREAM = "-"
MAX_LINE_BYTES = 1 << 20
MAX_BLOCK_LINES = 4 * MAX_WORDS  # leaves room for comments, ranges and empty nodes


def source_name(path: FilePath) -> str:
    return "<stdin>" if path == STANDARD_STREAM else str(path)


def read_lines(path: FilePath, errors: str = "strict") -> Iterator[tuple[int, str]]:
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
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"damaged gzip file: {error}", source, number + 1) from None


def _check_start(line: bytes, source: str, number: int) -> None:
    """Name the faults of a whole file, which would otherwise pass for those of its first line."""
    if line.startswith(b"\x1f\x8b"):
        raise InputError("this is gzip data; unpack it, or end its name in .gz", source, number)
    if b"\0" in line[:2] or line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError("this is UTF-16, or not text; save the file as UTF-8", source, number)
    if b"\r" in line and _are_two_lines(*line.split(b"\r", 2)[:2]):
        raise InputError("lines end in CR alone; save them with LF or CRLF", source, number)


def _are_two_lines(first: bytes, second: bytes) -> bool:
    """A cell may hold a CR too. Lines are a comment, or a row before its like or a blank line."""
    tabs = first.count(b"\t")
    is_like = second[:1].isdigit() and second.count(b"\t") == tabs
    return not tabs or (tabs >= 3 and (is_like or not second))


def not_utf8(error: UnicodeDecodeError, source: str, line: int) -> InputError:
    cause = f"byte 0x{error.object[error.start]:02x} is not UTF-8; save the file as UTF-8"
    return InputError(cause, source, line)


def read_blocks(path: FilePath, errors: str = "strict") -> Iterator[tuple[int, list[str]]]:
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


def _open_input(path: FilePath) -> AbstractContextManager[Any]:
    if path == STANDARD_STREAM:
        return nullcontext(sys.stdin.buffer)
    return gzip.open(path) if Path(path).suffix == ".gz" else Path(path).open("rb")


def is_regular_file(path: FilePath) -> bool:
    """Whether it can be read twice."""
    return path != STANDARD_STREAM and Path(path).is_file()


def file_digest(path: FilePath) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
