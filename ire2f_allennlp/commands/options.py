"""Options that several commands share."""

import argparse
from pathlib import Path
from typing import Any

_PARSER_OPTIONS = ("precision", "device", "threads", "iterations", "early_exit", "lang")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the model").add_argument
    add(
        "-m",
        "--model",
        default="bundled",
        help="a model.tar.gz, its URL, or hf://USER/REPOSITORY (default: the bundled English one)",
    )
    add("--lang", metavar="CODE", help="the language of raw text (default: the model's)")
    add(
        "--precision",
        choices=["auto", "fp32", "bf16", "int8"],
        default="auto",
        help="auto (the default) is bf16 where the hardware has it, and else fp32",
    )
    add("--device", default="auto", help="cpu or cuda[:N] (default: a GPU if there is one)")
    add("--threads", type=positive, metavar="N", help="cores to use (default: all)")
    add(
        "--iterations", type=int, metavar="N", help="of refinement; 0 gives the base parser's parse"
    )
    add(
        "--early-exit",
        action=argparse.BooleanOptionalAction,
        help="stop refining a sentence once it has settled (default: for trees)",
    )


def parser_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in _PARSER_OPTIONS}


def add_grid_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("grid", type=Path, metavar="GRID", help="a jsonnet file of corpora and tables")
    add("--records", type=Path, metavar="FOLDER", help="default: GRID's name, without its suffix")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)
