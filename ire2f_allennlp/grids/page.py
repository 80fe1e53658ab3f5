"""A grid's results as Markdown."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import mean, median, stdev
from urllib.parse import quote

from ire2f_allennlp.grids.gains import Gain
from ire2f_allennlp.grids.grid import Grid
from ire2f_allennlp.grids.results import Results

_NOT_RUN = "not run"


def render(grid: Grid, tables: Sequence[Results], plots: dict[str, Path]) -> str:
    """`plots` are by table. A grid's `text` is Markdown, and its names and titles are plain."""
    blocks = [f"# {_plain(grid.title)}", grid.text]
    for results in tables:
        table = results.table
        blocks += [f"## {_plain(table.title)}", table.text]
        if not any(results.records.values()):
            blocks.append(f"Not run. {_command(grid, results)} runs it.")
            continue
        blocks += _costs(results) if table.timed else [_scores(results)]
        blocks += [_gains(results)] if table.gains else []
        if table.key in plots:
            blocks.append(f"![{_plain(table.title)}]({quote(plots[table.key].name)})")
        blocks.append(_method(grid, results))
    return "\n\n".join(filter(None, map(str.strip, blocks))) + "\n"


def _scores(results: Results) -> str:
    table, rows = results.table, []
    for system in results.systems:
        cells = [results.percentages(system, corpus) for corpus in table.corpora]
        row = [_plain(system), *(_spread(cell, len(table.all_seeds)) for cell in cells)]
        if table.corpora[1:]:
            row.append(f"{mean(map(mean, cells)):.2f}" if all(cells) else "")
        if table.minutes:
            records = [results.records[system, corpus] for corpus in table.corpora]
            spent = [[sum(record.epoch_seconds) / 60 for record in own] for own in records]
            row.append(" / ".join(f"{mean(own):.1f}" if own else "-" for own in spent))
        rows.append(row)
    header = ["System"]
    for corpus in table.corpora:
        scores = [score for system in results.systems for score in results.scores[system, corpus]]
        header.append(
            _plain(f"{corpus} {scores[0].metric.replace('_', ' ')}" if scores else corpus)
        )
    return _table(header + ["Mean"] * (len(table.corpora) > 1) + ["Minutes"] * table.minutes, rows)


def _spread(scores: list[float], seeds: int) -> str:
    if not scores:
        return _NOT_RUN
    spread = f" ± {stdev(scores):.2f}" if scores[1:] else ""
    missing = f" ({len(scores)} of {seeds} seeds)" if len(scores) < seeds else ""
    return f"{mean(scores):.2f}{spread}{missing}"


def _gains(results: Results) -> str:
    rows = []
    for pair in results.table.gains or ():
        gains = {corpus: results.gain(pair, corpus) for corpus in results.table.corpora}
        known = [gain for gain in gains.values() if gain]
        named = [(corpus, gain) for corpus, gain in gains.items() if gain]
        named += [("Mean", Gain.mean(known))] if len(known) == len(gains) > 1 else []
        for place, (corpus, gain) in enumerate(named):
            difference, (low, high), p_value = gain.test()
            names = ["", ""] if place else list(map(_plain, pair))
            figures = f"{100 * difference:+.2f}", f"{100 * low:+.2f} to {100 * high:+.2f}"
            chance = "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"
            rows.append([*names, _plain(corpus), *figures, chance])
    return _table(["System", "Against", "On", "Gain", "95% interval", "p"], rows) if rows else ""


def _costs(results: Results) -> Iterator[str]:
    """A table for each corpus. An epoch's time is the median, since the first is slow."""
    for corpus in results.table.corpora:
        rows = []
        for system in results.systems:
            row = [_plain(system), _NOT_RUN, "", "", "", ""]
            if scores := results.scores[system, corpus]:
                epochs = [s for own in results.records[system, corpus] for s in own.epoch_seconds]
                metrics = [score.metrics for score in scores]
                row[1:] = (
                    _spread(results.percentages(system, corpus), len(results.table.all_seeds)),
                    *(f"{metrics[0][f'{part}_parameters']:,}" for part in ("base", "refiner")),
                    f"{median(epochs):.2f}",
                    f"{median(own['sentences_per_second'] for own in metrics):,.0f}",
                )
            rows.append(row)
        header = "Score", "Base parameters", "Refiner's", "Seconds an epoch", "Sentences/s parsed"
        yield _table([_plain(corpus), *header], rows)


def _method(grid: Grid, results: Results) -> str:
    table = results.table
    records = [record for own in results.records.values() for record in own]
    readers = [record.config["dataset_reader"] for record in records]
    facts = {
        "Files": [table.split],
        "Seeds": [", ".join(map(str, table.all_seeds))],
        "Inputs": [", ".join(reader.get("token_indexers", ["words"])) for reader in readers],
        "Hardware": [record.hardware for record in records],
        "Commits": [record.commit or "unknown" for record in records],
    }
    lines = (f"{name}: {_plain(' / '.join(dict.fromkeys(own)))}." for name, own in facts.items())
    return f"By {_command(grid, results)}. {' '.join(lines)}"


def _command(grid: Grid, results: Results) -> str:
    command = shlex.join(["ire2f", "grid", str(grid.path), "--table", results.table.key])
    fence = "`" * (1 + command.count("`"))
    return fence + command + fence


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _plain(text: str) -> str:
    return re.sub(r"[\\`*_|<>\[\]&~$#]", r"\\\g<0>", " ".join(text.split()))
