"""`allennlp evaluate` by way of the Parser, so that it scores what `predict` writes."""

from contextlib import ExitStack
from itertools import tee
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.common.util import dump_metrics, int_to_device
from allennlp.data import DataLoader
from allennlp.evaluation import Evaluator
from allennlp.models import Model
from overrides import overrides

from ire2f_allennlp.data.field import sentence_of
from ire2f_allennlp.data.loader import LengthLoader
from ire2f_allennlp.formats.files import FilePath, open_output
from ire2f_allennlp.inference.parser import Parser
from ire2f_allennlp.inference.progress import with_progress


@Evaluator.register("parser")
class ParserEvaluator(Evaluator):
    """Streams the file. Predictions, if asked for, are written in the file's own format."""

    def __init__(self, cuda_device: int = -1, precision: str = "auto") -> None:
        super().__init__(cuda_device=cuda_device)
        self.precision = precision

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
        parser = Parser(
            model,
            data_loader.reader,
            precision=self.precision,
            device=int_to_device(self.cuda_device),
            batch_size=data_loader.batch_size,
        )
        scorer = parser.model.structure.new_scorer()
        golds, inputs = tee(map(sentence_of, data_loader.iter_instances()))
        parsed = with_progress(parser.parse(map(parser.model.without_targets, inputs)))
        with ExitStack() as stack:
            file = predictions_output_file and stack.enter_context(
                open_output(predictions_output_file)
            )
            for system, gold in zip(parsed, golds, strict=True):
                scorer.add(gold, system)
                if file:
                    file.write(parser.reader.format.render(system).encode())
        metrics = parser.model.metrics_of(scorer)
        if metrics_output_file is not None:
            dump_metrics(str(metrics_output_file), metrics)
        return metrics
