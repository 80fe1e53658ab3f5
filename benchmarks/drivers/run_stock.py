"""The biaffine parser of allennlp-models, in batches of like length, which its command lacks."""

import common
import torch
from allennlp.common.plugins import import_plugins
from allennlp.models import load_archive
from more_itertools import chunked

_BATCH_SIZE = 64


def _load(model):
    import_plugins()
    archive = load_archive(model)

    @torch.inference_mode()
    def parse_batch(sentences):
        """Each sentence is its words and its tags."""
        instances = [archive.dataset_reader.text_to_instance(*pair) for pair in sentences]
        return [
            list(zip(o["words"], o["predicted_heads"], o["predicted_dependencies"], strict=True))
            for o in archive.model.eval().forward_on_instances(instances)
        ]

    return parse_batch


def parse(model, path, output):
    parse_batch = _load(model)
    inputs = [([r[1] for r in rows], [r[3] for r in rows]) for rows in common.read_rows(path)]
    trees = {}
    for batch in chunked(sorted(range(len(inputs)), key=lambda i: len(inputs[i][0])), _BATCH_SIZE):
        trees.update(zip(batch, parse_batch(inputs[i] for i in batch), strict=True))
    common.write_trees(output, map(trees.get, range(len(inputs))))


def latency(model, path):
    parse_batch = _load(model)
    return common.median_latency(lambda words: parse_batch([(words, ["X"] * len(words))]), path)


common.run(parse, latency)
