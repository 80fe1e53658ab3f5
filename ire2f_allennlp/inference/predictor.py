"""AllenNLP's face of the Parser."""

from functools import cached_property, partial
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor
from overrides import overrides

from ire2f_allennlp.data.field import sentence_of
from ire2f_allennlp.formats.json_lines import Record, from_json, json_line, record_to_json, to_json
from ire2f_allennlp.inference import hardware
from ire2f_allennlp.inference.files import parse_files
from ire2f_allennlp.inference.parser import Parser
from ire2f_allennlp.inference.records import parse_records


@Predictor.register("ire2f")
class ParserPredictor(Predictor):
    """Takes {"words": [...]} or {"sentence": "..."}, and adds "words" and "edges" to it; or
    {"text": "..."}, and adds such "sentences". `options` are the Parser's."""

    def __init__(
        self, model: Model, dataset_reader: DatasetReader, frozen: bool = True, **options: Any
    ) -> None:
        super().__init__(model, dataset_reader, frozen)
        if options.get("precision") != "int8":
            options.setdefault("device", next(model.parameters()).device)
        self._make_parser = partial(Parser, model, dataset_reader, **options)

    @cached_property
    def parser(self) -> Parser:
        return self._make_parser()

    def predict(self, sentence: str) -> JsonDict:
        return self.predict_json({"sentence": sentence})

    @overrides
    def predict_json(self, inputs: JsonDict) -> JsonDict:
        return self.predict_batch_json([inputs])[0]

    @overrides
    def predict_batch_json(self, inputs: list[JsonDict]) -> list[JsonDict]:
        return self.predict_records(list(map(self.read, inputs)))

    def read(self, value: JsonDict) -> Record:
        """Raises for bad input now, so that it spoils no batch."""
        record = from_json(value, self.parser.splitter)
        for sentence in record.sentences:
            self.parser.check(sentence)
        return record

    def predict_records(self, records: list[Record]) -> list[JsonDict]:
        return list(map(record_to_json, parse_records(self.parser, records)))

    @overrides
    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    @overrides
    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        return list(map(to_json, self.parser.parse(list(map(sentence_of, instances)))))

    @overrides
    def dump_line(self, outputs: JsonDict) -> str:
        return json_line(outputs)

    @overrides
    def predict_file(
        self,
        input_file: str,
        output_file: str | None,
        batch_size: int | None,
        print_to_console: bool,
        use_dataset_reader: bool,
        multitask_head: str | None = None,
    ) -> None:
        if multitask_head is not None:
            raise ConfigurationError("--multitask-head only works with a multitask model")
        hardware.dedicate_process()
        self.parser.batch_size = batch_size
        kind = self.parser.reader.format.key if use_dataset_reader else "json"
        parse_files(self.parser, [input_file], output_file, input=kind)
