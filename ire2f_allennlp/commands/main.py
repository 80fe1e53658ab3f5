"""The `ire2f` command. Each subcommand imports torch only when it needs it."""

import argparse

from allennlp.errors import UserError, exit_with

from ire2f_allennlp.commands import parse, score


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="ire2f", description="Parse files and score parses.")
    subcommands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name, command in {"parse": parse, "score": score}.items():
        subparser = subcommands.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    arguments = parser.parse_args(argv)
    try:
        arguments.run(arguments)
    except (UserError, OSError, KeyboardInterrupt) as error:
        exit_with(error, parser.prog)
