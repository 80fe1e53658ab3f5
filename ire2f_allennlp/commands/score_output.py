"""The tables and the plot of `ire2f score`. Of two reports, the second is the one to beat."""

from collections.abc import Sequence
from pathlib import Path

from allennlp.errors import UserError

from ire2f_allennlp.extras import require
from ire2f_allennlp.scoring.breakdown import BY_LENGTH
from ire2f_allennlp.scoring.report import Report


def metric_table(reports: Sequence[Report]) -> str:
    sides = [report.scorer.metrics() for report in reports]
    rows = [[name, *_percentages([side[name] for side in sides])] for name in sides[0]]
    return _table([["", "system", "other", "gain"], *rows] if reports[1:] else rows)


def breakdown_table(reports: Sequence[Report], grouping: str) -> str:
    sides = [report.breakdowns[grouping].rows() for report in reports]
    header = ["F1", "other", "gain"] if reports[1:] else ["F1"]
    rows = [[grouping, "gold", "system", "P", "R", *header]]
    for group, row in sides[0].items():
        cells = [str(row["gold"]), str(row["system"]), *(f"{100 * row[k]:.2f}" for k in "PR")]
        scores = [side[group]["F1"] if group in side else 0 for side in sides]
        rows.append([group, *cells, *_percentages(scores)])
    return _table(rows)


def plot(reports: Sequence[Report], names: Sequence[str], path: Path) -> None:
    """The headline metric by sentence length, with the gain over each pair of points."""
    figure = require("matplotlib.figure", "plot").Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    sides = [report.breakdowns[BY_LENGTH].rows() for report in reports]
    groups = [group for group, row in sides[0].items() if row["gold"]]
    scores = [[100 * side[group]["F1"] for group in groups] for side in sides]
    lines = [
        axes.plot(groups, side, marker)[0]
        for side, marker in zip(scores, ("o-", "s--"), strict=False)
    ]
    for place, pair in enumerate(zip(*scores, strict=True)) if reports[1:] else ():
        gain = f"{pair[0] - pair[1]:+.2f}"
        axes.annotate(gain, (place, max(pair)), (0, 7), textcoords="offset points", ha="center")
    for text in axes.legend(lines, names).get_texts():
        text.set_parse_math(False)  # a file's name is not a formula
    axes.set(xlabel="Words in the sentence", ylabel=reports[0].scorer.headline[0])
    axes.margins(0.08, 0.15)
    try:
        figure.savefig(path, format=path.suffix[1:] or "png")
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None


def _percentages(scores: Sequence[float]) -> list[str]:
    gain = [f"{100 * (scores[0] - scores[1]):+.2f}"] if scores[1:] else []
    return [f"{100 * score:6.2f}" for score in scores] + gain


def _table(rows: list[list[str]]) -> str:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, others, strict=True)])
        for name, *cells in rows
    )
