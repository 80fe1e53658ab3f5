"""spaCy's parser, with no other component, on given words and sentences."""

import time
from pathlib import Path

import common
import spacy
from spacy.tokens import Doc, DocBin

_EPOCH_ENDS = []


@spacy.registry.callbacks("clock")
def clock():
    def before_update(nlp, progress):
        if progress["epoch"] == len(_EPOCH_ENDS):
            _EPOCH_ENDS.append(time.perf_counter())

    return before_update


def _convert(path, vocab):
    docs = DocBin()
    for rows in common.read_rows(path):
        heads = [int(row[6]) - 1 if row[6] != "0" else word for word, row in enumerate(rows)]
        labels = [row[7] if row[6] != "0" else "ROOT" for row in rows]
        docs.add(Doc(vocab, [row[1] for row in rows], heads=heads, deps=labels))
    docs.to_disk(f"{path}.spacy")
    return f"{path}.spacy"


def train(model, language, train, dev, epochs):
    """spaCy's own recipe for efficiency, whole or for some epochs. The seconds of each epoch."""
    from spacy.cli.init_config import init_config
    from spacy.cli.train import train as run_config

    config = init_config(lang=language, pipeline=["parser"], optimize="efficiency")
    config["training"]["before_update"] = {"@callbacks": "clock"}
    config.to_disk(config_path := Path(model).with_suffix(".cfg"))
    vocab = spacy.blank(language).vocab
    settings = {
        "paths.train": _convert(train, vocab),
        "paths.dev": _convert(dev, vocab),
        "corpora.train.gold_preproc": True,
        "corpora.dev.gold_preproc": True,
        "training.max_epochs": epochs or 0,
    }
    run_config(config_path, model, overrides=settings)
    ends = [*_EPOCH_ENDS[1:], time.perf_counter()]
    return [end - start for start, end in zip(_EPOCH_ENDS, ends, strict=True)]


class _Splitter:
    """A tokenizer for given words. Text passes between spaCy's processes faster than Docs do."""

    def __init__(self, vocab):
        self.vocab = vocab

    def __call__(self, text):
        words = text.split("\t")
        return Doc(self.vocab, words, sent_starts=[True] + [False] * (len(words) - 1))


def _load(model):
    nlp = spacy.load(Path(model, "model-best"))
    nlp.tokenizer = _Splitter(nlp.vocab)
    return nlp


def parse(model, path, output, batch_size, processes):
    nlp = _load(model)
    texts = map("\t".join, common.read_words(path))
    trees = (
        [(t.text, 0, "root") if t.dep_ == "ROOT" else (t.text, t.head.i + 1, t.dep_) for t in doc]
        for doc in nlp.pipe(texts, batch_size=batch_size, n_process=processes)
    )
    common.write_trees(output, trees)


def latency(model, path):
    nlp = _load(model)
    return common.median_latency(lambda words: nlp("\t".join(words)), path)


if __name__ == "__main__":
    common.run(train, parse, latency)
