"""The benchmark's inputs."""

import os
import random
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import count

from benchmarks.running import ROOT
from ire2f_allennlp import Sentence
from ire2f_allennlp.formats.conll09 import Conll09
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.formats.sdp import Sdp

DATA = ROOT / os.environ.get("IRE2F_DATA", "../shared/data")
FORMATS = {"tree": Conllu(), "sdp": Sdp(), "srl": Conll09()}
_CORPORA = {
    "tree": ("tree", "ud/English-EWT-r2.3/en_ewt-ud-{}.conllu"),
    "sdp": ("sdp", "sdp/dm/{}.sdp"),
    "srl": ("srl", "srl/English-EWT-PropBank/{}.conll09"),
    "en": ("tree", "ud/English-EWT-r2.16/en_ewt-ud-{}.conllu"),
    "tr": ("tree", "ud/Turkish-IMST-r2.3/tr_imst-ud-{}.conllu"),
    "la": ("tree", "ud/Latin-CIRCSE-r2.17/la_circse-ud-{}.conllu"),
    "zh": ("tree", "ud/Chinese-GSD-r1.4/zh-ud-{}.conllu"),
}


@cache
def corpus(name, split="train"):
    """Without comments, ranges and empty nodes, which not every peer reads."""
    task, pattern = _CORPORA[name]
    return [replace(s, other_lines=()) for s in FORMATS[task].read(DATA / pattern.format(split))]


def count_words(sentences):
    return sum(len(sentence.words) for sentence in sentences)


def forms_only(sentences):
    return [Sentence(sentence.words) for sentence in sentences]


def stretched(sentences, words):
    return list(repeated(sentences, words))


def repeated(sentences, words):
    """The sentences in order, and then again and again, until there are so many words.

    No cache gains from a repeat: it is shuffled, and each of its sentences has its rarest word
    respelt in a new way.
    """
    chance = random.Random(0)
    frequency = Counter(word for sentence in sentences for word in sentence.words)
    for repeat in count():
        for sentence in chance.sample(sentences, len(sentences)) if repeat else sentences:
            forms = list(sentence.words)
            if repeat:
                place = forms.index(min(forms, key=frequency.get))
                forms[place] = "".join(chance.choices("aeioulnrst", k=3)) + forms[place]
            yield replace(sentence, words=forms)
            words -= len(forms)
            if words <= 0:
                return
