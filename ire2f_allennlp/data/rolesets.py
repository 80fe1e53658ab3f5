"""Rolesets as an edit of a word and a sense suffix, and which of them training data had.

`came` becomes `come.03` by the edit "cut 3, add ome" and the suffix `.03`. The same scheme covers
Czech frames (`v-w123` and `f2`), and Japanese, where the roleset is the lemma with no suffix.
"""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from more_itertools import longest_common_prefix

from ire2f_allennlp.sentence import BLANK, PREDICATE, Sentence

ROLESETS = "roleset_labels"  # the namespace of all [form, lemma, roleset] in training
SOURCES = ("form", "lemma")

_STEM_AND_SUFFIX = re.compile(r"(.+)(\.[^.]+)|(v-w[0-9]+)(f[0-9]+)")
_EDITS_TRIED = 5  # on a word that training did not have


class Edit(NamedTuple):
    cut: int | None  # characters off the end, or None for the whole word
    add: str
    lowercase: bool = True

    @classmethod
    def between(cls, word: str, stem: str) -> Edit:
        shared, lowercase = max(
            (len(list(longest_common_prefix([word.lower() if lower else word, stem]))), lower)
            for lower in (True, False)
        )
        length = len(word.lower() if lowercase else word)
        return cls(length - shared if shared else None, stem[shared:], lowercase)

    def apply(self, word: str) -> str:
        word = word.lower() if self.lowercase else word
        return self.add if self.cut is None else word[: len(word) - self.cut] + self.add


def entries(sentence: Sentence) -> Iterator[str]:
    """What a training sentence adds to the namespace."""
    columns = map(sentence.column, ("predicate", *SOURCES, "sense"))
    for word, (mark, *entry) in enumerate(zip(*columns, strict=True), 1):
        if entry[-1] != BLANK:
            if mark != PREDICATE:
                raise sentence.error("to train on a word with a PRED, its FILLPRED must be Y", word)
            yield json.dumps(entry, ensure_ascii=False)


def split(roleset: str) -> tuple[str, str]:
    match = _STEM_AND_SUFFIX.fullmatch(roleset)
    return (match[1] or match[3], match[2] or match[4]) if match else (roleset, "")


class RolesetLexicon:
    """Numbers the edits and suffixes, and turns scores for them into a roleset."""

    def __init__(self, saved_entries: Iterable[str], source: str) -> None:
        self.edits: dict[Edit, int] = {}
        self.suffixes: dict[str, int] = {}
        self._stems_of_word: dict[str, dict[str, int]] = defaultdict(dict)  # with their edits
        self._suffixes_of_stem: dict[str, dict[str, int]] = defaultdict(dict)
        regular_suffixes: Counter[str] = Counter()
        for entry in map(json.loads, saved_entries):
            word, (stem, suffix) = _composed(entry[SOURCES.index(source)]), split(entry[-1])
            edit = Edit.between(word, stem)
            edit_id = self.edits.setdefault(edit, len(self.edits))
            suffix_id = self.suffixes.setdefault(suffix, len(self.suffixes))
            self._stems_of_word[word.lower()].setdefault(stem, edit_id)
            self._suffixes_of_stem[stem][suffix] = suffix_id
            regular_suffixes[suffix] += edit.cut is not None
        self._edits_by_id = list(self.edits)
        self._usual_suffix = max(regular_suffixes, key=regular_suffixes.__getitem__, default="")

    def targets(self, word: str, roleset: str, unseen: int) -> tuple[int, int]:
        stem, suffix = split(roleset)
        edit = Edit.between(_composed(word), stem)
        return self.edits.get(edit, unseen), self.suffixes.get(suffix, unseen)

    def best(self, word: str, edit_scores: np.ndarray, suffix_scores: np.ndarray) -> str:
        """The likeliest roleset whose suffix was seen with its stem, if the stem was seen."""
        word = _composed(word)
        stems = self._stems_of_word.get(word.lower()) or self._guess_stems(word, edit_scores)
        known = [
            (edit_scores[edit] + suffix_scores[index], stem + suffix)
            for stem, edit in stems.items()
            for suffix, index in self._suffixes_of_stem.get(stem, {}).items()
        ]
        roleset = max(known)[1] if known else next(iter(stems), word) + self._usual_suffix
        # These two would read as no predicate at all.
        return f"{roleset}.01" if roleset in (BLANK, "-") else roleset

    def _guess_stems(self, word: str, edit_scores: np.ndarray) -> dict[str, int]:
        """From the best edits that keep some of the word, best first."""
        stems: dict[str, int] = {}
        for index in np.argsort(-edit_scores)[:_EDITS_TRIED].tolist():
            edit = self._edits_by_id[index]
            if edit.cut is not None and edit.cut < len(word):
                stems.setdefault(edit.apply(word), index)
        return stems


def _composed(word: str) -> str:
    return unicodedata.normalize("NFC", word)
