"""The one path by which a trained model parses."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from itertools import chain

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader
from allennlp.models import Model, load_archive
from allennlp.nn.util import move_to_device

from ire2f_allennlp.data.batching import group_by_length
from ire2f_allennlp.data.readers import SentenceReader
from ire2f_allennlp.formats.files import FilePath
from ire2f_allennlp.inference import hardware
from ire2f_allennlp.inference.workers import batch_workers
from ire2f_allennlp.models.biaf import Biaf
from ire2f_allennlp.sentence import Sentence

WINDOW_WORDS = 50_000  # read and sorted by length at a time, which bounds memory
BATCH_WORDS = 2000

Inputs = Iterable[Sentence | Sequence[str]]
Parses = tuple[Sentence, ...]  # of one sentence; the last is the result


class Parser:
    """Parses sentences with a trained model, in batches of its own making.

    `threads` defaults to torch's number. `batch_size` caps the sentences in a batch.
    """

    def __init__(
        self,
        model: Model,
        reader: DatasetReader,
        *,
        precision: str = "auto",
        device: str | torch.device = "auto",
        threads: int | None = None,
        batch_size: int | None = None,
    ) -> None:
        if not isinstance(model, Biaf) or not isinstance(reader, SentenceReader):
            raise ConfigurationError(f"{type(model).__name__} is not one of this package's models")
        self.reader = reader
        self.device = hardware.choose_device(device)
        self.dtype = hardware.choose_dtype(precision, self.device)
        self.threads = threads or torch.get_num_threads()
        self.batch_size = batch_size
        # A copy, since the caller's model must keep its precision, device and mode.
        self.model = copy.deepcopy(model, {id(model.vocab): model.vocab})
        self.model.to(self.device, self.dtype).eval()
        hardware.keep_freed_memory()

    @classmethod
    def load(
        cls,
        archive: FilePath,
        *,
        precision: str = "auto",
        device: str | torch.device = "auto",
        threads: int | None = None,
    ) -> "Parser":
        """Load a model.tar.gz, or the folder that `allennlp train` wrote."""
        loaded = load_archive(archive)
        reader = loaded.validation_dataset_reader
        return cls(loaded.model, reader, precision=precision, device=device, threads=threads)

    def parse(self, sentences: Inputs) -> Iterator[Sentence]:
        """Yield a parsed Sentence for each Sentence or list of words, lazily and in order."""
        return (parses[-1] for parses in self._parse(sentences, every_draft=False))

    def parse_iterations(self, sentences: Inputs) -> Iterator[Parses]:
        """As `parse`, but yield each sentence's base parse and that of each iteration after it."""
        return self._parse(sentences, every_draft=True)

    def check(self, sentence: Sentence) -> None:
        """Raise the InputError that parsing this sentence would."""
        self.reader.builder.check([sentence])
        self.model.structure.check([sentence])

    def _parse(self, sentences: Inputs, every_draft: bool) -> Iterator[Parses]:
        checked = (s if isinstance(s, Sentence) else Sentence.from_words(s) for s in sentences)
        with batch_workers(self.threads) as pool:
            running: Iterator[Parses] = iter(())
            for window, _ in windows(checked):
                batches = self._batches(window)
                jobs = [
                    pool.submit(self._parse_batch, [window[index] for index in batch], every_draft)
                    for batch in batches
                ]
                # The workers start on this window while the caller takes the last one.
                yield from running
                running = _in_input_order(window, batches, jobs)
            yield from running

    def _batches(self, window: Sequence[Sentence]) -> list[list[int]]:
        lengths = [len(sentence.words) for sentence in window]
        order = sorted((i for i, length in enumerate(lengths) if length), key=lengths.__getitem__)
        # Long sentences go first, so that the workers finish together.
        return group_by_length(order, lengths, BATCH_WORDS, self.batch_size)[::-1]

    def _parse_batch(self, sentences: list[Sentence], every_draft: bool) -> list[Parses]:
        batch = self.reader.builder.build(sentences, self.model.vocab, gold=False)
        with torch.inference_mode(), hardware.autocast(self.device, self.dtype):
            return self.model.parse(move_to_device(batch, self.device), every_draft)


def windows(sentences: Iterable[Sentence]) -> Iterator[tuple[list[Sentence], bool]]:
    """Each window, and whether it is full, as all but the last are. Batches never cross them."""
    window, size = [], 0
    for sentence in sentences:
        window.append(sentence)
        size += len(sentence.words) + 1
        if size >= WINDOW_WORDS:
            yield window, True
            window, size = [], 0
    if window:
        yield window, False


def _in_input_order(
    window: Sequence[Sentence], batches: list[list[int]], jobs: list[Future[list[Parses]]]
) -> Iterator[Parses]:
    results = chain.from_iterable(job.result() for job in jobs)
    parsed = dict(zip(chain.from_iterable(batches), results, strict=True))
    for index, sentence in enumerate(window):
        yield parsed.get(index, (sentence,))  # a sentence with no words has nothing to parse
