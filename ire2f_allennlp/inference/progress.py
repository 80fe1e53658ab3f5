"""The progress bar of commands that parse."""

from collections.abc import Iterable, Iterator

from tqdm import tqdm

from ire2f_allennlp.sentence import Sentence


def with_progress(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Count the words on standard error, if that is a terminal and the work takes a while."""
    with tqdm(desc="parsing", unit=" words", unit_scale=True, delay=1, disable=None) as bar:
        for sentence in sentences:
            bar.update(len(sentence.words))
            yield sentence
