import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ire2f_allennlp.data.rolesets import Edit, RolesetLexicon


def lexicon(*entries, source="form"):
    return RolesetLexicon([json.dumps(entry.split()) for entry in entries], source)


def best(lexicon, word, like):
    """The roleset of `word` when the scores favour the edit and suffix of the example `like`."""
    edits, suffixes = np.zeros(len(lexicon.edits)), np.zeros(len(lexicon.suffixes))
    edit, suffix = lexicon.targets(*like.split(), unseen=None)
    edits[edit] = suffixes[suffix] = 1
    return lexicon.best(word, edits, suffixes)


@given(st.text("abAİß", min_size=1), st.text("abAİß", min_size=1))
def test_an_edit_makes_its_stem(word, stem):
    assert Edit.between(word, stem).apply(word) == stem


ENGLISH = ["came come come.03", "comes come come.01", "walked walk walk.01", "talks talk talk.02"]


@pytest.mark.parametrize(
    ("word", "like", "roleset"),
    [
        ("Came", "came come.03", "come.03"),
        ("came", "walked walk.01", "come.01"),  # any sense seen with the lemma
        ("walked", "came come.03", "walk.01"),  # but no other
        ("talked", "walked walk.01", "talk.02"),  # a new form of a known lemma
        ("jumped", "walked walk.01", "jump.01"),
        ("x", "walked walk.01", "x.01"),
    ],
)
def test_english_from_forms(word, like, roleset):
    assert best(lexicon(*ENGLISH), word, like) == roleset


@pytest.mark.parametrize(
    ("entries", "unseen"),
    [
        (["je být v-w243f80", "je být v-w243f2", "den den den"], "novum"),
        (["行っ 行く 行く", "見 見る 見る"], "novum"),
        (["ist sein sein.1", "hat haben haben.1", "hat haben haben.2"], "novum.1"),
        (["té tenir tenir.c2", "fa fer fer.a2", "diu dir dir.a2"], "novum.a2"),
        (["举行 举行 举行.01", "U.S. u.s. u.s..01"], "novum.01"),
    ],
    ids=["Czech", "Japanese", "German", "Catalan and Spanish", "Chinese and English"],
)
def test_each_languages_convention_from_lemmas(entries, unseen):
    trained = lexicon(*entries, source="lemma")
    for entry in entries:
        _, lemma, roleset = entry.split()
        assert best(trained, lemma, f"{lemma} {roleset}") == roleset
        assert best(trained, "novum", f"{lemma} {roleset}") == unseen
