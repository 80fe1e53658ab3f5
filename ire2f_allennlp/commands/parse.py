"""Parse files with a trained model."""

import argparse

from ire2f_allennlp.formats.files import STANDARD_STREAM


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="input files (default: standard input)")
    add("-m", "--model", required=True, help="a model.tar.gz from `allennlp train`")
    add("-o", "--output", metavar="OUT", help="the file to write (default: standard output)")
    add(
        "--precision",
        choices=["auto", "fp32", "bf16", "int8"],
        default="auto",
        help="auto (the default) is bf16 where the hardware has it, and else fp32",
    )
    add("--device", default="auto", help="cpu or cuda[:N] (default: a GPU if there is one)")
    add("--threads", type=_positive, metavar="N", help="cores to use (default: all)")
    add(
        "--iterations", type=int, metavar="N", help="of refinement; 0 gives the base parser's parse"
    )
    add(
        "--early-exit",
        action=argparse.BooleanOptionalAction,
        help="stop refining a sentence once it has settled (default: as the model's config says)",
    )
    add("--resume", action="store_true", help="go on from OUT.partial, which a stopped run left")
    add("--skip-bad", action="store_true", help="report a bad sentence, copy it, and go on")


def run(arguments: argparse.Namespace) -> None:
    from ire2f_allennlp.inference.files import parse_files
    from ire2f_allennlp.inference.hardware import dedicate_process
    from ire2f_allennlp.inference.parser import Parser

    dedicate_process()
    parser = Parser.load(
        arguments.model,
        precision=arguments.precision,
        device=arguments.device,
        threads=arguments.threads,
        iterations=arguments.iterations,
        early_exit=arguments.early_exit,
    )
    inputs = arguments.files or [STANDARD_STREAM]
    parse_files(
        parser, inputs, arguments.output, resume=arguments.resume, skip_bad=arguments.skip_bad
    )


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)
