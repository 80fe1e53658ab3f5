"""Parsing from files to a file, for both command lines."""

import heapq
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

from allennlp.errors import UserError
from more_itertools import spy
from tqdm import tqdm

from ire2f_allennlp.formats.files import STANDARD_STREAM, FilePath, is_regular_file
from ire2f_allennlp.formats.inputs import Inputs
from ire2f_allennlp.formats.json_lines import Record
from ire2f_allennlp.formats.output import open_output, partial_path
from ire2f_allennlp.formats.outputs import Renderer
from ire2f_allennlp.inference.parser import Parser, windows
from ire2f_allennlp.inference.progress import with_progress
from ire2f_allennlp.inference.records import Task
from ire2f_allennlp.inference.resuming import Bookmark
from ire2f_allennlp.inference.sharding import Workers
from ire2f_allennlp.sentence import InputError


@dataclass(frozen=True)
class Choices:
    """The options of `ire2f parse` that shape its output."""

    input: str | None = None
    output_format: str | None = None
    skip_bad: bool = False
    keep: bool = False
    confidence: bool = False
    least_certain: int | None = None


def parse_files(
    parser: Parser,
    inputs: Sequence[FilePath],
    output: FilePath | None,
    *,
    resume: bool = False,
    workers: Workers | None = None,
    **options: Any,
) -> None:
    """With no `output`, write to standard output. `options` are the Choices."""
    choices, table = Choices(**options), parser.reader.format
    if choices.output_format not in (None, "json", table.key):
        raise UserError(f"this model writes {table.key} or json, not {choices.output_format}")
    check_paths(inputs, output)
    replaces_input = (
        output
        and is_regular_file(output)
        and any(map(Path(output).samefile, filter(is_regular_file, inputs)))
    )
    if choices.least_certain and replaces_input:
        raise UserError(f"--least-certain would leave only those sentences in the input {output}")
    bookmark = _bookmark(parser, inputs, output, choices, resume)
    done, size = bookmark.load() if bookmark and resume else (0, 0)
    skipping = (lambda s: parser.check(s, choices.keep), _report) if choices.skip_bad else None
    reader = Inputs(table, parser.splitter, choices.input, choices.keep, skipping)
    first, records = spy(reader.read(inputs))
    from_json = bool(first) and first[0].fields is not None
    as_json = choices.output_format == "json" or (from_json and not choices.output_format)
    ranked = choices.least_certain is not None
    task = Task(
        Renderer(None if as_json else table, choices.confidence or ranked), choices.keep, ranked
    )
    if not (as_json or choices.output_format):
        records = map(_without_fields, records)
    rest = islice(records, done, None)
    results = workers.run(task, rest) if workers else task.run(parser, rest)
    results = with_progress(results, attrgetter("weight"))
    with open_output(output, size) as file:
        if choices.least_certain is not None:
            results = iter(heapq.nsmallest(choices.least_certain, results, attrgetter("certainty")))
        # These are the parser's own windows, so a resumed run makes the same batches.
        for window, is_full in windows(results, attrgetter("weight")):
            file.write(b"".join(result.text for result in window))
            done += len(window)
            if bookmark and is_full:
                bookmark.save(done, file.save())


def _without_fields(record: Record) -> Record:
    if record.fields is not None:
        raise UserError(
            "a table would lose the fields of the JSON input; choose an --output-format"
        )
    return record


def _bookmark(
    parser: Parser,
    inputs: Sequence[FilePath],
    output: FilePath | None,
    choices: Choices,
    resume: bool,
) -> Bookmark | None:
    partial = partial_path(output)
    if partial and all(map(is_regular_file, inputs)) and choices.least_certain is None:
        named = {f"choice of --{k.replace('_', '-')}": v for k, v in asdict(choices).items()}
        named["choice of --input"] = (
            choices.input if choices.input != parser.reader.format.key else None
        )
        return Bookmark(partial, parser, inputs, named)
    if resume:
        cause = "--resume needs files for both input and output, and not pipes"
        raise UserError(cause if choices.least_certain is None else "--least-certain cannot resume")
    return None


def check_paths(inputs: Sequence[FilePath], output: FilePath | None) -> None:
    """Before any work is done or overwritten."""
    partial = partial_path(output)
    for path in inputs:
        if path == STANDARD_STREAM:
            continue
        found = Path(path).stat()  # a missing file fails now, and not after those before it
        if partial and partial.exists() and os.path.samestat(found, partial.stat()):
            raise UserError(f"the output would overwrite the input {path}; rename one of them")


def _report(error: InputError) -> None:
    tqdm.write(f"not parsed: {error}", file=sys.stderr)
