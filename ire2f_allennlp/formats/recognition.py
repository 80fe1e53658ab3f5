"""Telling formats apart by the start of a file."""

import re

CONLLU, SDP, CONLL09 = "CoNLL-U", "SemEval SDP", "CoNLL-2009"
SDP_HEADER = "#SDP 2015"

_SDP_ID = re.compile(r"#[0-9]+")

# What is left of a table whose tabs became spaces or commas, or that lost columns or its header.
_TABLE_LINE = re.compile(
    r"""
    ^[ "]*[0-9]+([-.][0-9]+)?"?\t               # an ID and a tab
    | ^([^\t\n]+\t){3}                          # four cells
    | ^[ "]*1"?[ ,;|].*\n[ "]*2"?[ ,;|]         # two IDs in a row
    | [ ,;|]"?_"?[ ,;|]+"?_"?([ ,;|]|$)         # two blank cells
    | ^\#\s*(sent_id|text|newdoc|newpar|global.columns)\s*(=|id|$) | ^\#(SDP|[0-9]+$)
    """,
    re.MULTILINE | re.VERBOSE,
)
_JSON_LINE = re.compile(r'^[ \t\[]*\{\s*"', re.MULTILINE)


def is_json(head: bytes) -> bool:
    """Also if it is damaged, or not one object a line, so that the reader can say so."""
    return bool(_JSON_LINE.search(head.decode("utf-8-sig", "replace")))


def table_line(head: bytes) -> int | None:
    """The first line that may be a table's, however damaged, or None in prose."""
    text = "\n".join(head.decode("utf-8-sig", "replace").splitlines())
    if not text.strip():
        return 1
    found = _TABLE_LINE.search(text)
    return text.count("\n", 0, found.start()) + 1 if found else None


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
