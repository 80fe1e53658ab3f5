"""Word vectors as text: GloVe's files, and fastText's and word2vec's, which add a header."""

import re
import unicodedata

import numpy as np

from ire2f_allennlp.formats.files import FilePath, read_lines, source_name
from ire2f_allennlp.sentence import InputError

_HEADER = re.compile(r"([0-9]+) ([0-9]+)")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?")
_LARGEST = np.finfo(np.float16).max


def read_vectors(path: FilePath, max_words: int | None = None) -> tuple[list[str], np.ndarray]:
    """The words, with accents composed, and [words, width] in fp16. Of two entries for a word, the
    first counts."""
    source = source_name(path)
    words: dict[str, None] = {}
    values = bytearray()
    promised = found = width = 0
    for number, line in read_lines(path):
        line = line.replace("\t", " ")
        if not line:
            continue
        if not width and (header := _HEADER.fullmatch(line)):
            promised, width = map(int, header.groups())
            continue
        width = width or line.count(" ")
        word, vector = _read_entry(line, width, source, number)
        found += 1
        if word not in words:
            words[word] = None
            values += vector.tobytes()
        if len(words) == max_words:
            break
    else:
        if found < promised:
            raise InputError(f"the header promises {promised} words, but {found} follow", source, 1)
    if not words:
        raise InputError("the file has no word vectors", source)
    return list(words), np.frombuffer(values, np.float16).reshape(-1, width)


def _read_entry(line: str, width: int, source: str, number: int) -> tuple[str, np.ndarray]:
    word, *cells = line.rsplit(" ", width)
    # A word may hold spaces, but one that ends in a number has taken a value that is too many.
    if not cells or len(cells) != width or _NUMBER.fullmatch(word.partition(" ")[2].split(" ")[-1]):
        cause = f"expected a word and {width or 'its'} numbers, but found {line.count(' ')}"
        raise InputError(cause, source, number)
    try:
        vector = np.array(cells, np.float32)
    except ValueError as error:
        raise InputError(f"expected a word and {width} numbers: {error}", source, number) from None
    if not abs(vector).max() <= _LARGEST:
        raise InputError(f"values must lie between -{_LARGEST} and {_LARGEST}", source, number)
    return unicodedata.normalize("NFC", word), vector.astype(np.float16)
