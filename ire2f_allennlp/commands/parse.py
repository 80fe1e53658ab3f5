"""Parse text or tables with a trained model."""

import argparse
from dataclasses import fields
from functools import partial
from typing import Any

from ire2f_allennlp.commands.options import add_model_options, parser_options, positive
from ire2f_allennlp.formats.files import STANDARD_STREAM
from ire2f_allennlp.formats.inputs import KINDS
from ire2f_allennlp.formats.registry import TABLES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="input files (default: standard input)")
    add("-o", "--output", metavar="OUT", help="the file to write (default: standard output)")
    add(
        "--input",
        choices=KINDS,
        help="running text, a sentence a line, a sentence's tokens a line, JSON lines, or a table "
        "(default: text, JSON or the model's table, by what the file looks like)",
    )
    add(
        "--output-format",
        choices=[*TABLES, "json"],
        help="default: JSON for JSON, and else the model's table",
    )
    add_model_options(parser)
    add = parser.add_argument_group("for treebank builders").add_argument
    add("--keep", action="store_true", help="keep the input's annotation, and parse around it")
    add("--confidence", action="store_true", help="write each edge's probability")
    add("--least-certain", type=positive, metavar="N", help="write only the N least sure sentences")
    add = parser.add_argument_group("for large inputs").add_argument
    add("--resume", action="store_true", help="go on from OUT.partial, which a stopped run left")
    add("--skip-bad", action="store_true", help="report a bad sentence, copy it, and go on")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--workers", type=positive, metavar="N", help="parse in N processes, which share the cores")
    add("--scheduler", metavar="ADDRESS", help="parse on the Dask cluster at this address")


def run(arguments: argparse.Namespace) -> None:
    from ire2f_allennlp.inference.files import Choices, parse_files
    from ire2f_allennlp.inference.hardware import dedicate_process
    from ire2f_allennlp.inference.parser import Parser

    dedicate_process()
    parser = Parser.load(arguments.model, **parser_options(arguments))
    parse_files(
        parser,
        arguments.files or [STANDARD_STREAM],
        arguments.output,
        resume=arguments.resume,
        workers=_workers(arguments, parser.threads),
        **{field.name: getattr(arguments, field.name) for field in fields(Choices)},
    )


def _workers(arguments: argparse.Namespace, threads: int) -> Any:
    from ire2f_allennlp.inference import archives, sharding

    if arguments.workers:
        pool = partial(sharding.local_pool, arguments.workers)
        threads = max(1, threads // arguments.workers)
    elif arguments.scheduler:
        pool, threads = partial(sharding.dask_pool, arguments.scheduler), arguments.threads or 1
    else:
        return None
    options = tuple((parser_options(arguments) | {"threads": threads}).items())
    model = archives.portable(arguments.model)
    return sharding.Workers(pool, model, options, tuple(arguments.include_package))
