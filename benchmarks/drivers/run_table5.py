"""Table 5's base and refined models in one process, taking turns, with BERT run each time."""

import os
import tempfile
import time

import common
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.plugins import import_plugins
from more_itertools import consume

from ire2f_allennlp import Parser


def _train(config, row, train, dev, folder):
    os.environ.update(MODEL=row, TRAIN_PATH=train, DEV_PATH=dev, VECTORS_PATH="none")
    params = Params.from_file(config, {"trainer.num_epochs": 1, "trainer.checkpointer": None})
    params.pop("evaluation")
    reader = params["dataset_reader"].duplicate()
    trainer = TrainModel.from_params(params, serialization_dir=folder, local_rank=0).trainer
    return trainer.train()["training_seconds"], trainer.model, reader


def compare(config, rows, train, dev, to_parse, repeats):
    """For each row, the seconds of its epochs, and those of parsing."""
    from allennlp.data import DatasetReader

    import_plugins()
    training, parsing, parsers = {row: [] for row in rows}, {row: [] for row in rows}, {}
    for row in rows * repeats:
        parsers.pop(row, None)
        with tempfile.TemporaryDirectory() as folder:
            seconds, model, reader = _train(config, row, train, dev, folder)
        training[row].append(seconds)
        parsers[row] = Parser(model, DatasetReader.from_params(reader))
    sentences = list(parsers[rows[0]].reader.format.read(to_parse, annotated=False))
    for row in rows * repeats:
        start = time.perf_counter()
        consume(parsers[row].parse(sentences))
        parsing[row].append(time.perf_counter() - start)
    return training, parsing


common.run(compare)
