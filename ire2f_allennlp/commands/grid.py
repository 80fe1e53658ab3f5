"""Train and score each config and seed of a grid that has no record yet."""

import argparse
import signal
from pathlib import Path
from typing import TYPE_CHECKING

from allennlp.errors import UserError

from ire2f_allennlp.commands.options import add_grid_arguments, positive

if TYPE_CHECKING:
    from ire2f_allennlp.grids.grid import Grid, Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_grid_arguments(parser)
    add = parser.add_argument
    for kind, name in {"table": "KEY", "corpus": "NAME", "system": "NAME"}.items():
        add(f"--{kind}", action="append", metavar=name, help=f"only this {kind}; may repeat")
    add(
        "--jobs",
        type=positive,
        default=1,
        metavar="N",
        help="runs at a time (default: 1)",
    )
    add("--work", type=Path, default="runs/grid", metavar="FOLDER", help="for models and logs")
    add("--commit", help="to record, for a copy of a checkout that has no history")
    add("--dry-run", action="store_true", help="check the files, and list what is left to run")


def run(arguments: argparse.Namespace) -> None:
    from ire2f_allennlp.grids.grid import Grid
    from ire2f_allennlp.grids.machine import commit_of
    from ire2f_allennlp.grids.runner import Runner

    grid = Grid.read(arguments.grid)
    commit = arguments.commit or commit_of(grid.path.parent)
    records = arguments.records or grid.records
    runner = Runner(grid, records, arguments.work, commit, arguments.include_package)
    chosen = _chosen(grid, arguments)
    left = [run for run in chosen if not runner.is_done(run)]
    print(f"{len(left)} of {len(chosen)} runs are left", flush=True)
    if arguments.dry_run:
        for run in left:
            print(run.key, run.name)
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the commands end too
    failed = 0
    for timed, jobs in [(False, arguments.jobs), (True, 1)]:
        for run, outcome in runner.run_all([run for run in left if run.timed == timed], jobs):
            if isinstance(outcome, UserError):
                failed += 1
                result = f"not done: {outcome}"
            else:
                scores = outcome.scores.items()
                result = ", ".join(f"{s.metric} {100 * s.headline:.2f} on {k}" for k, s in scores)
            print(f"{run.key} {run.name}: {result}", flush=True)
    if failed:
        raise UserError(f"{failed} of {len(left)} runs are not done")


def _chosen(grid: Grid, arguments: argparse.Namespace) -> list[Run]:
    from ire2f_allennlp.grids.grid import require_known

    systems = list(dict.fromkeys(s.name for table in grid.tables for s in table.systems))
    require_known("--table", arguments.table or [], [table.key for table in grid.tables])
    require_known("--corpus", arguments.corpus or [], list(grid.corpora))
    require_known("--system", arguments.system or [], systems)
    runs: dict[str, Run] = {}
    for table in grid.tables:
        for system, corpus, seed in grid.cells(table):
            wanted = arguments.table, arguments.corpus, arguments.system
            names = table.key, corpus, system.name
            if all(not own or name in own for name, own in zip(names, wanted, strict=True)):
                run = grid.run(table, system, corpus, seed)
                runs.setdefault(run.key, run).scored += run.scored
    return list(runs.values())
