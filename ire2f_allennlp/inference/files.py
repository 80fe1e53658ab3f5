"""Parsing from files to a file, for both command lines."""

import os
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from allennlp.errors import UserError
from tqdm import tqdm

from ire2f_allennlp.formats.files import STANDARD_STREAM, FilePath, is_regular_file
from ire2f_allennlp.formats.output import open_output, partial_path
from ire2f_allennlp.inference.parser import Parser, windows
from ire2f_allennlp.inference.progress import with_progress
from ire2f_allennlp.inference.resuming import Bookmark
from ire2f_allennlp.sentence import InputError, Sentence


def parse_files(
    parser: Parser,
    inputs: Sequence[FilePath],
    output: FilePath | None,
    *,
    resume: bool = False,
    skip_bad: bool = False,
) -> None:
    """Parse files in the model's own format. With no `output`, write to standard output."""
    check_paths(inputs, output)
    partial = partial_path(output)
    bookmark = None
    if partial and all(map(is_regular_file, inputs)):
        bookmark = Bookmark(partial, parser, inputs, skip_bad)
    elif resume:
        raise UserError("--resume needs files for both input and output, and not pipes")
    done, size = bookmark.load() if bookmark and resume else (0, 0)
    render = parser.reader.format.render
    parsed = parser.parse(islice(_read(parser, inputs, skip_bad), done, None))
    with open_output(output, size) as file:
        # These are the parser's own windows, so a resumed run makes the same batches.
        for window, is_full in windows(with_progress(parsed)):
            file.write("".join(map(render, window)).encode(errors="surrogateescape"))
            done += len(window)
            if bookmark and is_full:
                bookmark.save(done, file.save())


def check_paths(inputs: Sequence[FilePath], output: FilePath | None) -> None:
    """Before any work is done or overwritten."""
    partial = partial_path(output)
    for path in inputs:
        if path == STANDARD_STREAM:
            continue
        found = Path(path).stat()  # a missing file fails now, and not after those before it
        if partial and partial.exists() and os.path.samestat(found, partial.stat()):
            raise UserError(f"the output would overwrite the input {path}; rename one of them")


def _read(parser: Parser, inputs: Sequence[FilePath], skip_bad: bool) -> Iterator[Sentence]:
    file_format = parser.reader.format
    for path in inputs:
        if skip_bad:
            yield from file_format.read_or_pass(path, parser.check, _report)
        else:
            yield from file_format.read(path, annotated=False)


def _report(error: InputError) -> None:
    tqdm.write(f"not parsed: {error}", file=sys.stderr)
