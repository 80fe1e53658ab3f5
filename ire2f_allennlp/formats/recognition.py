"""Telling the table formats apart by a file's first sentence."""

import re

CONLLU, SDP, CONLL09 = "CoNLL-U", "SemEval SDP", "CoNLL-2009"
SDP_HEADER = "#SDP 2015"

_SDP_ID = re.compile(r"#[0-9]+")


def possible_formats(block: list[str]) -> list[str]:
    """The formats that these lines could be in, likeliest first. A damaged table may have none."""
    rows = [line.split("\t") for line in block if line[0] != "#"]
    flagged = [len(row) > 5 and {row[4], row[5]} <= {"+", "-"} for row in rows]
    if SDP_HEADER in block or (rows and all(flagged)):
        return [SDP]
    widths = set(map(len, rows))
    numbered = bool(_SDP_ID.fullmatch(block[0]))
    fits = {
        CONLLU: widths == {10},
        SDP: numbered or widths == {4},
        CONLL09: min(widths, default=0) >= 13,
    }
    return [name for name, fit in fits.items() if fit]
