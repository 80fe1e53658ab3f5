"""Parsing from files to a file, for both command lines."""

import gc
from collections.abc import Iterable
from itertools import chain

from ire2f_allennlp.formats.files import FilePath, open_output
from ire2f_allennlp.inference.parser import Parser
from ire2f_allennlp.inference.progress import with_progress


def parse_files(parser: Parser, inputs: Iterable[FilePath], output: FilePath | None) -> None:
    """Parse files in the model's own format. With no `output`, write to standard output."""
    gc.freeze()  # or each full collection would walk all of torch's objects
    file_format = parser.reader.format
    sentences = chain.from_iterable(file_format.read(path, annotated=False) for path in inputs)
    with open_output(output) as file:
        for sentence in with_progress(parser.parse(sentences)):
            file.write(file_format.render(sentence).encode())
