"""Several of our models in one process, taking turns, so that a slow minute is slow for all."""

import os
import tempfile
import time

import common
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.plugins import import_plugins
from allennlp.data import DatasetReader
from more_itertools import consume, first

from ire2f_allennlp import Parser


def _train_an_epoch(config, environment, overrides):
    os.environ.update(environment)
    overrides = overrides | {"trainer.num_epochs": 1, "trainer.checkpointer": None}
    params = Params.from_file(config, overrides)
    params.pop("evaluation")
    reader = DatasetReader.from_params(params["dataset_reader"].duplicate())
    with tempfile.TemporaryDirectory() as folder:
        trainer = TrainModel.from_params(params, serialization_dir=folder, local_rank=0).trainer
        return trainer.train()["training_seconds"], Parser(trainer.model, reader)


def _count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def compare(config, rows, to_parse, repeats):
    """For each row, the seconds of its epochs and of parsing, and its refiners' parameters.

    A row has an `environment` and `overrides`. It parses with its `archive`, if it has one, and
    otherwise with the model of its last epoch.
    """
    import_plugins()
    figures, parsers = {name: {"training": [], "parsing": []} for name in rows}, {}
    for name, row in list(rows.items()) * repeats:
        parsers.pop(name, None)  # or a large encoder would be in memory twice
        seconds, parsers[name] = _train_an_epoch(config, row["environment"], row["overrides"])
        figures[name]["training"].append(seconds)
    for name, row in rows.items():
        if "archive" in row:
            parsers[name] = Parser.load(row["archive"])
        model = parsers[name].model
        figures[name] |= {"parameters": _count(model), "refiners": _count(model.refiners)}
    sentences = list(first(parsers.values()).reader.format.read(to_parse, annotated=False))
    for name in list(rows) * repeats:
        start = time.perf_counter()
        consume(parsers[name].parse(sentences))
        figures[name]["parsing"].append(time.perf_counter() - start)
    return figures


common.run(compare)
