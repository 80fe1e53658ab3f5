"""Sentences from a caller's strings and lists, or from a file's lines."""

from collections.abc import Iterable, Iterator, Sequence, Sized

from more_itertools import sliced

from ire2f_allennlp.formats.text import Splitter
from ire2f_allennlp.sentence import InputError, Sentence

TEXT_KINDS = ("text", "lines", "tokens")
FEW_SENTENCES = 8
_CHUNK = 1 << 16  # characters

Given = str | Iterable[Sentence | Sequence[str] | str]


def as_sentences(given: Given, kind: str, splitter: Splitter) -> Iterable[Sentence]:
    """A list if the input is small, and else a stream."""
    if kind not in TEXT_KINDS:
        raise InputError(f"input must be one of {TEXT_KINDS}, not {kind!r}")
    if isinstance(given, str):
        if kind == "text":
            found = splitter.sentences(sliced(given, _CHUNK))
        else:
            found = of_lines(enumerate(given.split("\n"), 1), kind, splitter)
        return list(found) if len(given) < _CHUNK else found
    if kind == "text" and isinstance(given, list | tuple) and _are_words(given, splitter):
        cause = f"{given!r:.60} looks like one sentence's words, which must be a list in a list"
        raise InputError(f'{cause}. If each is a sentence, pass input="lines"')
    found = (_one(item, kind, splitter) for item in given)
    return list(found) if isinstance(given, Sized) and len(given) <= FEW_SENTENCES else found


def of_lines(
    lines: Iterable[tuple[int, str]], kind: str, splitter: Splitter, source: str = ""
) -> Iterator[Sentence]:
    """A sentence for each numbered line that is not blank."""
    return (_one(text, kind, splitter, source, line) for line, text in lines if text.strip())


def _one(
    item: Sentence | Sequence[str], kind: str, splitter: Splitter, source: str = "", line: int = 0
) -> Sentence:
    if isinstance(item, Sentence):
        return item
    if isinstance(item, str):
        if kind != "tokens":
            return splitter.sentence(item, source, line)
        item = item.strip().split("\t" if "\t" in item.strip() else None)
    return Sentence.from_words(item, source=source, line=line)


def _are_words(items: Sequence[str], splitter: Splitter) -> bool:
    if len(items) < 2 or not all(isinstance(item, str) and " " not in item for item in items):
        return False
    sample = items[:100]  # in some languages, whole sentences have no space
    return sum(len(splitter.sentence(item).words) for item in sample) < 1.5 * len(sample)
