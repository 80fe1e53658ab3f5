"""AllenNLP's face of the Parser."""

import json
from functools import cached_property, partial
from itertools import tee

from allennlp.common.checks import ConfigurationError
from allennlp.common.util import JsonDict
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor
from overrides import overrides

from ire2f_allennlp.data.field import sentence_of
from ire2f_allennlp.formats.files import source_name
from ire2f_allennlp.formats.json_lines import from_json, read_values, to_json
from ire2f_allennlp.formats.output import open_output
from ire2f_allennlp.inference import hardware
from ire2f_allennlp.inference.files import check_paths, parse_files
from ire2f_allennlp.inference.parser import Parser
from ire2f_allennlp.inference.progress import with_progress


@Predictor.register("ire2f")
class ParserPredictor(Predictor):
    """Takes {"sentence": "..."} or {"words": [...]}, and adds "words" and "edges" to it."""

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        precision: str = "auto",
        threads: int | None = None,
        iterations: int | None = None,
        early_exit: bool | None = None,
    ) -> None:
        super().__init__(model, dataset_reader, frozen)
        self._make_parser = partial(
            Parser,
            model,
            dataset_reader,
            precision=precision,
            device="cpu" if precision == "int8" else next(model.parameters()).device,
            threads=threads,
            iterations=iterations,
            early_exit=early_exit,
        )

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
        parsed = self.parser.parse([from_json(v, self.parser.reader.language) for v in inputs])
        return [value | to_json(sentence) for value, sentence in zip(inputs, parsed, strict=True)]

    @overrides
    def predict_instance(self, instance: Instance) -> JsonDict:
        return self.predict_batch_instance([instance])[0]

    @overrides
    def predict_batch_instance(self, instances: list[Instance]) -> list[JsonDict]:
        return list(map(to_json, self.parser.parse(list(map(sentence_of, instances)))))

    @overrides
    def dump_line(self, outputs: JsonDict) -> str:
        return json.dumps(outputs, ensure_ascii=False) + "\n"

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
        if use_dataset_reader:
            parse_files(self.parser, [input_file], output_file)
            return
        check_paths([input_file], output_file)
        language, source = self.parser.reader.language, source_name(input_file)
        to_parse, to_keep = tee(read_values(input_file))
        parsed = self.parser.parse(from_json(v, language, source, line) for line, v in to_parse)
        with open_output(output_file) as file:
            for sentence, (_, value) in zip(with_progress(parsed), to_keep, strict=True):
                # A lone surrogate in another field goes back as the escape that it came as.
                line = self.dump_line(value | to_json(sentence))
                file.write(line.encode(errors="backslashreplace"))
