"""Sentences as JSON objects, one a line."""

import json
from collections.abc import Iterator
from typing import Any

from ire2f_allennlp.formats.files import FilePath, read_lines, source_name
from ire2f_allennlp.formats.text import tokenize
from ire2f_allennlp.sentence import InputError, Sentence

_COLUMNS = ("lemma", "upos", "xpos", "feats", "frame", "predicate", "sense")


def read_values(path: FilePath) -> Iterator[tuple[int, Any]]:
    """Yield each line's number and value."""
    for number, line in read_lines(path):
        if line:
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = f"not a line of JSON ({error})"
                if line[0] == "#" or "\t" in line:
                    cause += "; to parse a table such as CoNLL-U, add --use-dataset-reader"
                raise InputError(cause, source_name(path), number) from None


def from_json(value: Any, language: str, source: str = "", line: int = 0) -> Sentence:
    """Read {"words": [...]}, with any further columns, or split {"sentence": "..."}."""
    if isinstance(value, dict) and "words" in value:
        words = value["words"]
    elif isinstance(value, dict) and isinstance(value.get("sentence"), str):
        pieces = Sentence.from_words(value["sentence"].split(), source=source, line=line)
        words = tokenize(" ".join(pieces.words), language)
    else:
        cause = 'expected an object with "words", a list of strings, or "sentence", a string'
        raise InputError(cause, source, line)
    columns = {name: value[name] for name in _COLUMNS if name in value}
    return Sentence.from_words(words, source=source, line=line, **columns)


def to_json(sentence: Sentence) -> dict[str, Any]:
    columns = {name: list(sentence.columns[name]) for name in _COLUMNS if name in sentence.columns}
    edges = [
        {"head": head, "dependent": dependent, "label": label, "probability": round(probability, 4)}
        for head, dependent, label, probability in sentence.edges
    ]
    return {"words": sentence.words, **columns, "edges": edges}
