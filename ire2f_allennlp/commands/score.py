"""Score a parsed file against the gold one, as the task's official scorer does."""

import argparse
import json
from pathlib import Path
from typing import Any

from allennlp.errors import UserError

from ire2f_allennlp.commands import score_output
from ire2f_allennlp.formats.output import open_output
from ire2f_allennlp.formats.recognition import CONLLU
from ire2f_allennlp.formats.registry import read_any_gold
from ire2f_allennlp.scoring.attachment import CONVENTIONS
from ire2f_allennlp.scoring.breakdown import BY_LENGTH, GROUPINGS
from ire2f_allennlp.scoring.report import Report, new_scorer
from ire2f_allennlp.scoring.scorer import aligned


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("gold", metavar="GOLD", help="a CoNLL-U, SDP or CoNLL-2009 file")
    add("system", metavar="SYSTEM", help="a parse of it, in the same format")
    add("--against", metavar="OTHER", help="another parse: test whether the two differ")
    add("--by", action="append", default=[], choices=GROUPINGS, help="add a breakdown; may repeat")
    add("--plot", type=Path, metavar="FILE", help="plot by sentence length, as .png, .svg or .pdf")
    add("--json", action="store_true", help="print metrics from 0 to 1, and counts")
    add(
        "--convention",
        choices=CONVENTIONS,
        help="for trees: conll18 (the default), or ptb, with full labels and no punctuation",
    )


def run(arguments: argparse.Namespace) -> None:
    file_format, golds = read_any_gold(arguments.gold)
    if arguments.convention and file_format.name != CONLLU:
        raise UserError(f"--convention is for trees, but {arguments.gold} is {file_format.name}")
    paths = [path for path in (arguments.system, arguments.against) if path is not None]
    groupings = arguments.by + ([BY_LENGTH] if arguments.plot else [])
    reports = [
        Report(new_scorer(file_format.name, arguments.convention), groupings, len(paths) > 1)
        for _ in paths
    ]
    for gold, *systems in aligned(golds, *map(file_format.read, paths)):
        for report, system in zip(reports, systems, strict=True):
            report.add(gold, system)
    test = _paired_test(*reports) if reports[1:] else None
    if arguments.json:
        comparison = {"against": reports[1].as_json(), "significance": test} if test else {}
        print(json.dumps(reports[0].as_json() | comparison, indent=2))
    else:
        parts = [score_output.metric_table(reports), *([_describe(test)] if test else [])]
        parts += [score_output.breakdown_table(reports, grouping) for grouping in arguments.by]
        with open_output(None) as output:  # labels are UTF-8, whatever the locale
            output.write(("\n\n".join(parts) + "\n").encode())
    if arguments.plot:
        score_output.plot(reports, paths, arguments.plot)


def _paired_test(system: Report, other: Report) -> dict[str, Any]:
    from ire2f_allennlp.scoring import significance  # plain scoring does without numpy

    comparison = significance.compare(system.sentences, other.sentences)
    named = {"metric": system.scorer.headline[0], "confidence": significance.CONFIDENCE}
    return named | comparison._asdict()


def _describe(test: dict[str, Any]) -> str:
    gain, low, high = (f"{100 * value:+.2f}" for value in (test["difference"], *test["interval"]))
    interval = f"{test['confidence']:.0%} interval {low} to {high}"
    return f"{test['metric']} gain {gain}, {interval}, p = {test['p_value']:.4f}"
