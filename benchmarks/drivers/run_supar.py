"""SuPar, in the peers' environment."""

import contextlib
import time

import common
import supar

PARSERS = {
    ("tree", "biaffine"): supar.BiaffineDependencyParser,
    ("tree", "mfvi"): supar.VIDependencyParser,
    ("tree", "crf2o"): supar.CRF2oDependencyParser,
    ("sdp", "biaffine"): supar.BiaffineSemanticDependencyParser,
    ("sdp", "mfvi"): supar.VISemanticDependencyParser,
}

# SuPar's own recipe and sizes, with words and characters as inputs.
TRAINING = {
    "tree": {"lr": 2e-3, "mu": 0.9, "nu": 0.9, "punct": True},
    # Its SDP recipe is for a corpus twenty times larger, and would hardly start to learn here.
    "sdp": {"lr": 2e-3, "mu": 0.9, "nu": 0.95, "min_freq": 2, "n_pretrained": 0},
}
COMMON = {
    "encoder": "lstm",
    "feat": ["char"],
    "embed": None,
    "eps": 1e-12,
    "weight_decay": 0,
    "decay": 0.75,
    "decay_steps": 5000,
    "checkpoint": False,
    "build": True,
    "verbose": False,
}
FINE_TUNING = {"encoder": "bert", "feat": [], "lr": 5e-5, "lr_rate": 20, "warmup": 0.1}


def train(task, method, model, batching, train, dev, epochs, seconds, transformer):
    """The seconds of each epoch's training steps, without its evaluation."""
    settings = COMMON | TRAINING[task] | {"path": model, "train": train, "dev": dev, "test": dev}
    if transformer:
        settings |= FINE_TUNING | {"bert": transformer}
    parser = PARSERS[task, method].build(**settings)
    parser.save(model)  # SuPar saves only once its dev score is above zero
    train_epoch, spent = parser._train, []

    def timed(loader):
        if seconds and sum(spent) >= seconds:
            raise TimeoutError
        start = time.perf_counter()
        train_epoch(loader)
        spent.append(time.perf_counter() - start)

    parser._train = timed
    with contextlib.suppress(TimeoutError):
        parser.train(epochs=epochs or 10_000, **batching, **settings)
    return spent


def parse(task, method, model, batching, path, output):
    # With tree=False SuPar never runs its slow tree decoder, so that a briefly trained model is at
    # least as fast as a fully trained one would be.
    parser = PARSERS[task, method].load(model)
    parser.predict(path, pred=output, tree=False, verbose=False, **batching)


def latency(task, method, model, batching, path):
    parser = PARSERS[task, method].load(model)
    options = {"buckets": 1, "tree": False, "verbose": False}
    return common.median_latency(lambda words: parser.predict([words], **options), path)


common.run(train, parse, latency)
