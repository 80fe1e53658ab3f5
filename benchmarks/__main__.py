"""This project beside SuPar, spaCy and allennlp-models. docs/benchmarks.md describes the method."""

import argparse
import sys

from benchmarks import features, parts
from benchmarks.corpora import DATA
from benchmarks.measure import RESULTS
from ire2f_allennlp.grids.machine import describe_cpu


def main():
    known = {part.__name__: part for part in parts.ALL + features.ALL}
    command_line = argparse.ArgumentParser(description=__doc__)
    add = command_line.add_argument
    add("--only", nargs="+", choices=known, default=[part.__name__ for part in parts.BY_DEFAULT])
    add("--repeats", type=int, default=3)
    arguments = command_line.parse_args()
    if not DATA.is_dir():
        sys.exit(f"no corpora in {DATA}: set IRE2F_DATA, as docs/benchmarks.md describes")
    RESULTS.parent.mkdir(parents=True, exist_ok=True)
    print(f"{describe_cpu()}. The tables are also added to {RESULTS}.")
    for name in arguments.only:
        known[name](arguments.repeats)


main()
