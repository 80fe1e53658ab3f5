"""Score a parsed file against the gold one, as the task's official scorer does."""

import argparse
import json

from allennlp.errors import UserError

from ire2f_allennlp.formats.recognition import CONLL09, CONLLU, SDP
from ire2f_allennlp.formats.registry import read_any_gold
from ire2f_allennlp.scoring.attachment import CONVENTIONS, AttachmentScorer
from ire2f_allennlp.scoring.graph import GraphScorer
from ire2f_allennlp.scoring.roles import RoleScorer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="a CoNLL-U, SDP or CoNLL-2009 file")
    parser.add_argument("system", metavar="SYSTEM", help="a parse of it, in the same format")
    parser.add_argument("--json", action="store_true", help="print metrics from 0 to 1, and counts")
    parser.add_argument(
        "--convention",
        choices=CONVENTIONS,
        help="for trees: conll18 (the default), or ptb, with full labels and no punctuation",
    )


def run(arguments: argparse.Namespace) -> None:
    file_format, gold = read_any_gold(arguments.gold)
    if arguments.convention and file_format.name != CONLLU:
        raise UserError(f"--convention is for trees, but {arguments.gold} is {file_format.name}")
    scorer = {
        CONLLU: AttachmentScorer(arguments.convention or CONVENTIONS[0]),
        SDP: GraphScorer(),
        CONLL09: RoleScorer(),
    }[file_format.name]
    scorer.add_all(gold, file_format.read(arguments.system))
    metrics = scorer.metrics()
    if arguments.json:
        print(json.dumps({**metrics, "counts": scorer.counts}, indent=2))
        return
    for name, value in metrics.items():
        print(f"{name:<{max(map(len, metrics))}}  {100 * value:6.2f}")
