"""Splitting raw text into words and sentences, with spaCy's rules for a language."""

import gc
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from more_itertools import mark_ends

from ire2f_allennlp.sentence import BLANK, InputError, Sentence

MAX_TEXT_WORDS = 200  # in a sentence of running text; a longer stretch is cut
NO_SPACE = "SpaceAfter=No"

_MAX_RUN = 500  # characters with no space; spaCy's time grows with the square of this
_OVERLONG_RUN = re.compile(rf"\S{{{_MAX_RUN}}}(?=\S)")
_LAST_RUN = re.compile(r"(?<=\s)\S*\Z")
_MAX_CARRIED = 1 << 18
_MAX_LEXEMES = 50_000  # spaCy never forgets a word, so after so many it starts afresh


class Splitter:
    def __init__(self, language: str) -> None:
        self.language = language
        self._pipeline: Any = None

    def sentence(self, text: str, source: str = "", line: int = 0) -> Sentence:
        """All of `text` as one sentence."""
        starts, ends, _ = self._words(text, source, line)
        return _sentence(text, starts, ends, 0, source, line)

    def sentences(
        self, chunks: Iterable[str], source: str = "", line: int = 1
    ) -> Iterator[Sentence]:
        """Of running text, which may come in any chunks. A blank line ends a sentence too."""
        text, offset = "", 0
        for _, is_last, chunk in mark_ends(chunks):
            text += chunk
            # The last word may go on in the next chunk, and so may the last sentence.
            unfinished = not is_last and _LAST_RUN.search(text, max(len(text) - _MAX_RUN, 0))
            whole = text[: unfinished.start()] if unfinished else text
            starts, ends, numbers = self._words(whole, source, line)
            spans = list(_spans(whole, starts, ends, numbers))
            done, counted = len(whole), 0
            if spans and not is_last and done - starts[spans[-1].start] < _MAX_CARRIED:
                done = starts[spans.pop().start]
            for span in spans:
                line += text.count("\n", counted, starts[span.start])
                counted = starts[span.start]
                yield _sentence(text, starts[span], ends[span], offset, source, line)
            line += text.count("\n", counted, done)
            text, offset = text[done:], offset + done

    def _words(self, text: str, source: str, line: int) -> tuple[list[int], list[int], list[int]]:
        """Where each starts and ends, and the number of its sentence by punctuation alone."""
        try:
            text.encode()
        except UnicodeError:
            raise InputError(f"the text is not Unicode: {text!a:.60}", source, line) from None
        if unicodedata.is_normalized("NFC", text):
            return self._tokens(text)
        composed, places = _composed(text)  # spaCy's rules know only composed accents
        starts, ends, numbers = self._tokens(composed)
        return [places[start] for start in starts], [places[end] for end in ends], numbers

    def _tokens(self, text: str) -> tuple[list[int], list[int], list[int]]:
        nlp = self._fresh_pipeline()
        cuts = [0, *(run.end() for run in _OVERLONG_RUN.finditer(text)), len(text)]
        docs = [nlp.tokenizer(text[start:end]) for start, end in pairwise(cuts)]
        doc = docs[0].from_docs(docs, ensure_whitespace=False) if docs[1:] else docs[0]
        names = ["IDX", "LENGTH", "SENT_START", "IS_SPACE"]
        starts, lengths, opens, spaces = nlp.get_pipe("sentencizer")(doc).to_array(names).T
        columns = starts, starts + lengths, (opens == 1).cumsum()
        starts, ends, numbers = (column[spaces == 0].tolist() for column in columns)
        return starts, ends, numbers

    def _fresh_pipeline(self) -> Any:
        if self._pipeline is not None and len(self._pipeline.vocab) > _MAX_LEXEMES:
            self._pipeline = None
            gc.collect()  # it is held in cycles
        if self._pipeline is None:
            self._pipeline = _blank_pipeline(self.language)
        return self._pipeline


def _composed(text: str) -> tuple[str, list[int]]:
    """The text with its accents composed, and each new place's old one."""
    pieces, start = [], 0
    places: list[int] = []
    for end, character in enumerate(text[1:] + " ", 1):
        if unicodedata.combining(character):
            continue
        piece = unicodedata.normalize("NFC", text[start:end])
        if end == len(text) or _stays_apart(piece, character):
            # The few letters that NFC spells with more characters stay as they are.
            pieces.append(piece := piece if len(piece) <= end - start else text[start:end])
            places += range(start, start + len(piece))
            start = end
    return "".join(pieces), [*places, len(text)]


def _stays_apart(piece: str, character: str) -> bool:
    """Korean letters join, though none is an accent."""
    return unicodedata.normalize("NFC", piece + character).startswith(piece)


def _blank_pipeline(language: str) -> Any:
    if not language.isalpha():  # spaCy imports it as a module
        raise InputError(f"{language!r} is not a language code")
    import spacy  # takes a second, so only raw text pays for it

    try:
        nlp = spacy.blank(language)
    except ImportError as error:
        raise InputError(f"spaCy has no tokenizer for {language!r}: {error}") from None
    nlp.add_pipe("sentencizer")
    return nlp


def _spans(text: str, starts: list[int], ends: list[int], numbers: list[int]) -> Iterator[slice]:
    """The words of each sentence."""
    firsts = {0, len(starts)}
    for word in range(1, len(starts)):
        if numbers[word] != numbers[word - 1]:
            firsts.add(_with_opening_marks(text, starts, ends, word))
        if starts[word] - ends[word - 1] > 1 and text.count("\n", ends[word - 1], starts[word]) > 1:
            firsts.add(word)
    for first, end in pairwise(sorted(firsts)):
        for start in range(first, end, MAX_TEXT_WORDS):
            yield slice(start, min(start + MAX_TEXT_WORDS, end))


def _with_opening_marks(text: str, starts: list[int], ends: list[int], word: int) -> int:
    """spaCy leaves a sentence's opening quote or bracket at the end of the one before."""
    first = word
    while first and ends[first - 1] == starts[first] and _opens(text[starts[first - 1]]):
        first -= 1
    after_space = first and ends[first - 1] < starts[first]
    return first if after_space or text[starts[first]] not in "\"'" else word


def _opens(character: str) -> bool:
    return character in "\"'¿¡" or unicodedata.category(character) in ("Ps", "Pi")


def _sentence(
    text: str, starts: Sequence[int], ends: Sequence[int], offset: int, source: str, line: int
) -> Sentence:
    spans = list(zip(starts, ends, strict=True))
    words = [text[start:end] for start, end in spans]
    if not unicodedata.is_normalized("NFC", "".join(words)):  # as CoNLL-U must be
        words = [unicodedata.normalize("NFC", word) for word in words]
    misc = [NO_SPACE if text[end : end + 1].strip() else BLANK for end in ends]
    offsets = [(start + offset, end + offset) for start, end in spans] if offset else spans
    return Sentence(words, [], {"misc": misc}, source=source, line=line, offsets=offsets)
