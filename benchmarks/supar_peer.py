"""Runs SuPar for the benchmark, in the peers' environment."""

import argparse
import contextlib
import json
import time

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


def train(arguments):
    """Print the seconds of each epoch's training steps, without its evaluation."""
    settings = COMMON | TRAINING[arguments.task] | {"path": arguments.model}
    settings |= {"train": arguments.input, "dev": arguments.dev, "test": arguments.dev}
    parser = PARSERS[arguments.task, arguments.method].build(**settings)
    parser.save(arguments.model)  # SuPar saves only once its dev score is above zero
    train_epoch, seconds = parser._train, []

    def timed(loader):
        if sum(seconds) >= arguments.seconds:
            raise TimeoutError
        start = time.perf_counter()
        train_epoch(loader)
        seconds.append(time.perf_counter() - start)

    parser._train = timed
    batching = {"buckets": arguments.buckets, "batch_size": arguments.batch_size}
    with contextlib.suppress(TimeoutError):
        parser.train(epochs=arguments.epochs, **batching, **settings)
    print(json.dumps(seconds))


def predict(arguments):
    # With tree=False SuPar never runs its slow tree decoder, so that a briefly trained model is at
    # least as fast as a fully trained one would be.
    PARSERS[arguments.task, arguments.method].load(arguments.model).predict(
        arguments.input,
        pred=arguments.output,
        buckets=arguments.buckets,
        batch_size=arguments.batch_size,
        tree=False,
        verbose=False,
    )


if __name__ == "__main__":
    command_line = argparse.ArgumentParser(description=__doc__)
    command_line.add_argument("action", choices=["train", "predict"])
    for name in ("task", "model", "input"):
        command_line.add_argument(name)
    for name in ("--dev", "--output", "--method"):
        command_line.add_argument(name)
    for name in ("--epochs", "--buckets", "--batch-size"):
        command_line.add_argument(name, type=int)
    command_line.add_argument("--seconds", type=float, default=float("inf"))
    parsed = command_line.parse_args()
    {"train": train, "predict": predict}[parsed.action](parsed)
