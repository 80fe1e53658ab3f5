"""A table's plot: a panel for each corpus."""

from pathlib import Path
from statistics import mean
from typing import Any

from ire2f_allennlp.extras import require
from ire2f_allennlp.formats.output import open_output
from ire2f_allennlp.grids.results import Results


def plot(results: Results, path: Path) -> None:
    corpora = results.table.corpora
    columns = min(len(corpora), 4 if len(corpora) > 4 else 2)
    rows = -(-len(corpora) // columns)
    # Names are not formulas.
    with require("matplotlib", "plot").rc_context({"text.parse_math": False}):
        size = 4.4 * columns, 3 * rows
        figure = require("matplotlib.figure", "plot").Figure(size, layout="constrained")
        for place, corpus in enumerate(corpora, 1):
            axes = figure.add_subplot(rows, columns, place, title=corpus)
            (_lengths if results.table.plot == "lengths" else _scores)(axes, results, corpus)
        lines, labels = axes.get_legend_handles_labels()  # the same in every panel
        if lines:
            figure.set_figheight(size[1] + 0.2 * len(lines) / columns)
            figure.legend(lines, labels, loc="outside lower center", ncols=columns)
        with open_output(path) as output:
            figure.savefig(output.file, format="png")


def _scores(axes: Any, results: Results, corpus: str) -> None:
    """A line through the systems' means, and a dot for each seed."""
    cells = {system: results.percentages(system, corpus) for system in results.systems}
    cells = {system: scores for system, scores in cells.items() if scores}
    axes.plot(list(cells), list(map(mean, cells.values())))
    for system, scores in cells.items():
        axes.plot([system] * len(scores), scores, "o", color="C0", alpha=0.6)
        axes.set_ylabel(results.scores[system, corpus][0].metric)


def _lengths(axes: Any, results: Results, corpus: str) -> None:
    for pair in results.table.gains or ():
        gains = results.gain_by_length(pair, corpus)
        axes.plot(list(gains), list(gains.values()), "o-", label=" against ".join(pair))
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.set(xlabel="Words in the sentence", ylabel="Gain, in points")
