"""Turn a grid's records into a Markdown page of tables and plots."""

import argparse
from pathlib import Path

from allennlp.errors import UserError

from ire2f_allennlp.commands.options import add_grid_arguments
from ire2f_allennlp.formats.output import open_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_grid_arguments(parser)
    help = "with its plots beside it (default: standard output, and no plots)"
    parser.add_argument("-o", "--output", type=Path, metavar="PAGE", help=help)


def run(arguments: argparse.Namespace) -> None:
    from ire2f_allennlp.grids.grid import Grid
    from ire2f_allennlp.grids.page import render
    from ire2f_allennlp.grids.plots import plot
    from ire2f_allennlp.grids.results import Results

    grid, page = Grid.read(arguments.grid), arguments.output
    if page and page.suffix != ".md":
        raise UserError(f"{page} would be replaced by a page; give a name that ends in .md")
    if not (records := arguments.records or grid.records).is_dir():
        raise UserError(f"there are no records in {records}; `ire2f grid` makes them")
    tables = [Results(grid, table, records) for table in grid.tables]
    plots = {}
    for results in tables:
        if page and results.table.plot and any(results.records.values()):
            plots[results.table.key] = page.with_name(f"{page.stem}-{results.table.key}.png")
            plot(results, plots[results.table.key])
    with open_output(page) as output:
        output.write(render(grid, tables, plots).encode())
