"""`allennlp evaluate` by way of the Parser, so that it scores what `predict` writes."""

import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import tee
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import dump_metrics, int_to_device
from allennlp.data import DataLoader
from allennlp.evaluation import Evaluator
from allennlp.models import Model
from more_itertools import ilen
from overrides import overrides

from ire2f_allennlp.data.field import sentence_of
from ire2f_allennlp.data.loader import LengthLoader
from ire2f_allennlp.formats.files import FilePath, paths_of
from ire2f_allennlp.formats.output import open_output
from ire2f_allennlp.inference import hardware
from ire2f_allennlp.inference.files import check_paths
from ire2f_allennlp.inference.parser import Parser, weight
from ire2f_allennlp.inference.progress import with_progress
from ire2f_allennlp.scoring.iterations import IterationScorer
from ire2f_allennlp.sentence import Sentence


@Evaluator.register("parser")
class ParserEvaluator(Evaluator):
    """Streams the file. Predictions, if asked for, are written in the file's own format.

    With `iterations`, every draft is scored too. `cost` adds parameters and speed.
    """

    def __init__(
        self,
        cuda_device: int = -1,
        precision: str = "auto",
        iterations: bool = True,
        cost: bool = False,
    ) -> None:
        super().__init__(cuda_device=cuda_device)
        self.precision = precision
        self.iterations = iterations
        self.cost = cost

    @overrides(check_signature=False)
    def __call__(
        self,
        model: Model,
        data_loader: DataLoader,
        batch_weight_key: str | None = None,
        metrics_output_file: FilePath | None = None,
        predictions_output_file: FilePath | None = None,
    ) -> dict[str, Any]:
        if not isinstance(data_loader, LengthLoader):
            raise ConfigurationError("the parser evaluator needs the by_length data loader")
        check_paths(paths_of(data_loader.data_path), predictions_output_file)
        hardware.dedicate_process()
        device = (
            torch.device("cpu") if self.precision == "int8" else int_to_device(self.cuda_device)
        )
        parser = Parser(
            model,
            data_loader.reader,
            precision=self.precision,
            device=device,
            batch_size=data_loader.batch_size,
        )
        golds: Iterable[Sentence] = map(sentence_of, data_loader.iter_instances())
        if self.cost:
            golds = list(golds)  # to be parsed twice
        metrics = self._score(parser, golds, predictions_output_file)
        if self.cost:
            metrics |= _cost(parser, golds)
        if metrics_output_file is not None:
            dump_metrics(str(metrics_output_file), metrics)
        return metrics

    def _score(
        self, parser: Parser, golds: Iterable[Sentence], output: FilePath | None
    ) -> dict[str, float]:
        golds, copies = tee(golds)
        inputs = map(parser.model.without_targets, copies)
        parsed: Iterator[tuple[Sentence, ...]]
        if self.iterations:
            parsed = parser.parse_iterations(inputs, changes_only=True)
        else:
            parsed = zip(parser.parse(inputs))
        scoring = IterationScorer(parser.model.structure.new_scorer)
        with open_output(output) if output else nullcontext() as file:
            for parses, gold in zip(parsed, with_progress(golds, weight), strict=True):
                scoring.add(gold, parses)
                if file:
                    file.write(parser.reader.format.render(parses[-1]).encode())
        scorers = scoring.scorers()
        metrics = parser.model.metrics_of(scorers[-1])
        for iteration, scorer in enumerate(scorers) if len(scorers) > 1 else ():
            figures = scorer.metrics()
            metrics |= {f"{name}_iteration_{iteration}": figures[name] for name in scorer.headline}
        return metrics


def _cost(parser: Parser, golds: Iterable[Sentence]) -> dict[str, float]:
    """Timed on a second pass, which is warm, and neither reads, scores nor writes."""
    model = parser.model
    inputs = list(map(model.without_targets, golds))
    start = time.perf_counter()
    speed = ilen(parser.parse(inputs)) / (time.perf_counter() - start)
    total, refiners = (sum(p.numel() for p in m.parameters()) for m in (model, model.refiners))
    return {
        "base_parameters": total - refiners,
        "refiner_parameters": refiners,
        "sentences_per_second": speed,
    }
