"""A table's records, and the figures that follow from them."""

from collections import defaultdict
from pathlib import Path
from statistics import mean

from allennlp.errors import UserError

from ire2f_allennlp.grids.gains import Gain
from ire2f_allennlp.grids.grid import Grid, Table
from ire2f_allennlp.grids.records import Record, Score, record_path

_Cell = tuple[str, str]  # a system and a corpus


class Results:
    """A cell has a record and a score for each seed that has been run."""

    def __init__(self, grid: Grid, table: Table, folder: Path) -> None:
        self.table = table
        self.systems = [system.name for system in table.systems]
        self.records: dict[_Cell, list[Record]] = defaultdict(list)
        self.scores: dict[_Cell, list[Score]] = defaultdict(list)
        digests: dict[str, str] = {}
        for system, corpus, seed in grid.cells(table):
            run = grid.run(table, system, corpus, seed)
            record, (file,) = Record.read(path := record_path(folder, run)), run.scored
            if record is None or file not in record.scores:
                continue
            for name, digest in record.digests.items():
                if digests.setdefault(name, digest) != digest:
                    raise UserError(f"{path} is of another {name} than the rest of its table")
            self.records[system.name, corpus].append(record)
            self.scores[system.name, corpus].append(record.scores[file])

    def percentages(self, system: str, corpus: str) -> list[float]:
        return [100 * score.headline for score in self.scores[system, corpus]]

    def gain(self, pair: list[str], corpus: str) -> Gain | None:
        sides = [[score.sentences for score in self.scores[system, corpus]] for system in pair]
        return Gain.between(*sides) if all(sides) else None

    def gain_by_length(self, pair: list[str], corpus: str) -> dict[str, float]:
        """In points, of the means over seeds."""
        first, second = ([s.by_length for s in self.scores[system, corpus]] for system in pair)
        return {
            span: 100 * (mean(own[span] for own in first) - mean(own[span] for own in second))
            for span in (first[0] if first and second else ())
        }
