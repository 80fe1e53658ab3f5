"""Sentences as JSON objects, one a line."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from ire2f_allennlp.formats.files import Readable, read_lines, source_name
from ire2f_allennlp.formats.text import Splitter
from ire2f_allennlp.sentence import BLANK, Edge, InputError, Sentence

_COLUMNS = ("lemma", "upos", "xpos", "feats", "frame", "predicate", "sense")


class Record(NamedTuple):
    """What is written as one: a sentence, or all those of a JSON object, with its `fields`."""

    sentences: list[Sentence]
    fields: dict[str, Any] | None = None


def read_records(path: Readable, splitter: Splitter, annotated: bool) -> Iterator[Record]:
    source = source_name(path)
    for number, line in read_lines(path):
        if line:
            try:
                value = json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = f"not a line of JSON ({error})"
                if line[0] == "#" or "\t" in line:
                    cause += "; to parse a table such as CoNLL-U, add --use-dataset-reader"
                raise InputError(cause, source, number) from None
            yield from_json(value, splitter, source, number, annotated)


def from_json(
    value: Any, splitter: Splitter, source: str = "", line: int = 0, annotated: bool = False
) -> Record:
    """Take "words" as they are, or split a "sentence" into words, or a "text" into sentences."""
    key = _input_key(value)
    if key is None or (key != "words" and not isinstance(value[key], str)):
        cause = (
            'expected an object with "words", a list of strings, or "sentence" or "text", a string'
        )
        raise InputError(cause, source, line)
    if key == "text":
        found = splitter.sentences([value["text"]], source, line)
        return Record([replace(sentence, line=line) for sentence in found], value)
    columns = {name: value[name] for name in _COLUMNS if name in value}
    split = splitter.sentence(value[key], source, line) if key == "sentence" else None
    words = split.words if split else value["words"]
    sentence = Sentence.from_words(words, source=source, line=line, **columns)
    if split:
        sentence = split.with_annotation([], {**split.columns, **sentence.columns})
    if annotated:
        sentence.edges = _read_edges(value.get("edges", []), sentence)
    return Record([sentence], value)


def _input_key(value: Any) -> str | None:
    keys = ("words", "sentence", "text") if isinstance(value, dict) else ()
    return next((key for key in keys if key in value), None)


def _read_edges(values: Any, sentence: Sentence) -> list[Edge]:
    try:
        return [Edge(edge["head"], edge["dependent"], edge.get("label", BLANK)) for edge in values]
    except TypeError, KeyError:
        raise sentence.error('"edges" must be objects with a "head" and a "dependent"') from None


def json_line(value: dict[str, Any]) -> str:
    return json.dumps(value, ensure_ascii=False) + "\n"


def record_to_json(record: Record) -> dict[str, Any]:
    fields = record.fields or {}
    if _input_key(fields) == "text":
        return fields | {"sentences": list(map(to_json, record.sentences))}
    return fields | to_json(*record.sentences)


def to_json(sentence: Sentence) -> dict[str, Any]:
    columns: dict[str, Any] = (
        {"offsets": list(map(list, sentence.offsets))} if sentence.offsets else {}
    )
    columns |= {name: list(sentence.columns[name]) for name in _COLUMNS if name in sentence.columns}
    edges = [
        {"head": head, "dependent": dependent, "label": label, "probability": round(probability, 4)}
        for head, dependent, label, probability in sentence.edges
    ]
    return {"words": sentence.words, **columns, "edges": edges}
