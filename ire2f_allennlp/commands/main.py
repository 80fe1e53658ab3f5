"""The `ire2f` command. Each subcommand imports torch only when it needs it."""

import argparse
import sys

from allennlp.errors import UserError, exit_with

from ire2f_allennlp.commands import grid, init, parse, report, score, serve


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="ire2f", description="Parse text, score parses, serve a model, or run experiments."
    )
    subcommands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for command in (parse, score, serve, init, grid, report):
        name = command.__name__.rpartition(".")[2]
        subparser = subcommands.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.add_argument(
            "--include-package",
            action="append",
            default=[],
            metavar="PACKAGE",
            help="import a module or package that registers components; may repeat",
        )
        subparser.set_defaults(run=command.run)
    arguments = parser.parse_args(argv)
    try:
        for package in arguments.include_package:
            _include(package)
        arguments.run(arguments)
        sys.stdout.flush()
    except (UserError, OSError, KeyboardInterrupt) as error:
        exit_with(error, parser.prog)


def _include(package: str) -> None:
    from allennlp.common.util import import_module_and_submodules

    try:
        import_module_and_submodules(package)
    except ModuleNotFoundError as error:
        raise UserError(f"--include-package {package}: {error}") from None
