"""Score a parsed file against the gold one, as the official scorer does."""

import argparse
import json

from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.scoring.attachment import AttachmentScorer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD")
    parser.add_argument("system", metavar="SYSTEM")
    parser.add_argument("--json", action="store_true", help="print metrics from 0 to 1, and counts")


def run(arguments: argparse.Namespace) -> None:
    file_format, scorer = Conllu(), AttachmentScorer()
    scorer.add_all(file_format.read_gold(arguments.gold), file_format.read(arguments.system))
    if arguments.json:
        print(json.dumps({**scorer.metrics(), "counts": scorer.counts}, indent=2))
        return
    rows = {name: f"{100 * value:.2f}" for name, value in scorer.metrics().items()}
    width = max(map(len, rows))
    for name, value in rows.items():
        print(f"{name:<{width}}  {value:>6}")
