"""Reading a file whose format is not known beforehand."""

from collections.abc import Iterator

from more_itertools import spy

from ire2f_allennlp.formats.conll09 import Conll09
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.formats.files import FilePath, read_blocks, source_name
from ire2f_allennlp.formats.format import Format, require_annotation
from ire2f_allennlp.formats.recognition import CONLLU, possible_formats
from ire2f_allennlp.formats.sdp import Sdp
from ire2f_allennlp.sentence import Sentence

FORMATS = {file_format.name: file_format for file_format in (Conllu(), Sdp(), Conll09())}
TABLES = {file_format.key: file_format for file_format in FORMATS.values()}


def read_any_gold(path: FilePath) -> tuple[Format, Iterator[Sentence]]:
    """A gold file's format and sentences. The file is opened once, so it may be a pipe."""
    first, blocks = spy(read_blocks(path))
    names = possible_formats(first[0][1]) if first else []
    file_format, source = FORMATS[names[0] if names else CONLLU], source_name(path)
    return file_format, require_annotation(file_format.read_sentences(blocks, source, True), source)
