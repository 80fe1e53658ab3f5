"""The one path by which a trained model parses."""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader
from allennlp.models import Model
from allennlp.nn.util import move_to_device

from ire2f_allennlp.data.batching import group_by_length
from ire2f_allennlp.data.readers import SentenceReader
from ire2f_allennlp.formats.files import FilePath
from ire2f_allennlp.formats.strings import FEW_SENTENCES, Given, as_sentences
from ire2f_allennlp.formats.text import Splitter
from ire2f_allennlp.inference import archives, hardware
from ire2f_allennlp.inference.freezing import freeze
from ire2f_allennlp.inference.workers import batch_workers
from ire2f_allennlp.models.biaf import Biaf, Drafts
from ire2f_allennlp.sentence import Sentence

WINDOW_WORDS = 100_000  # read and sorted by length at a time, which bounds memory
_CPU_BATCH_WORDS, _GPU_BATCH_WORDS = 4000, 32_000
# Memory grows with sentence length too, so long sentences go in smaller batches.
_SHORT_SENTENCE, _LONG_BATCH_WORDS = 100, 2000
_GPU_THREADS = 2  # one prepares a batch while the GPU has the other's

Parses = tuple[Sentence, ...]  # of one sentence; the last is the result


class Parser:
    """Parses sentences with a trained model, in batches of its own making.

    `threads` defaults to torch's number. `batch_size` caps the sentences in a batch.
    `iterations` of refinement, `early_exit`, and the `lang` of raw text default to the model's own.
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
        iterations: int | None = None,
        early_exit: bool | None = None,
        lang: str | None = None,
    ) -> None:
        if not isinstance(model, Biaf) or not isinstance(reader, SentenceReader):
            raise ConfigurationError(f"{type(model).__name__} is not one of this package's models")
        self.model, self.reader = model, reader
        on_cpu = device == "auto" and precision == "int8"
        self.device = hardware.choose_device("cpu" if on_cpu else device)
        self.dtype = hardware.choose_dtype(precision, self.device)
        self.threads = threads or (
            torch.get_num_threads() if self.device.type == "cpu" else _GPU_THREADS
        )
        self.batch_size = batch_size
        self.splitter = Splitter(lang or reader.language)
        self.refinement = iterations, early_exit
        self._frozen = freeze(model, self.device, self.dtype)
        self._frozen.set_refinement(iterations, early_exit)
        hardware.keep_freed_memory()

    @classmethod
    def load(cls, archive: FilePath = archives.BUNDLED, **options: Any) -> Parser:
        """Load a model.tar.gz, a run's folder, a URL, hf://USER/REPO, or the English model."""
        loaded = archives.load(archive)
        return cls(loaded.model, loaded.validation_dataset_reader, **options)

    def parse(
        self, sentences: Given, *, input: str = "text", keep: bool = False
    ) -> Iterator[Sentence]:
        """Yield a parsed Sentence for each Sentence, list of words or string, lazily and in order.

        One string in place of them all is running "text", or has a sentence on each of its
        "lines", or ready "tokens" on each, as `input` says. With `keep`, a Sentence's own edges
        and tags stay, and the rest is parsed around them.
        """
        given = as_sentences(sentences, input, self.splitter)
        return (parses[-1] for parses in self._parse(given, "last", keep))

    def parse_iterations(
        self, sentences: Given, *, input: str = "text", changes_only: bool = False
    ) -> Iterator[Parses]:
        """As `parse`, but yield each sentence's base parse and that of each iteration after it.

        `changes_only` is faster: a parse with the next one's edges and labels is that same object.
        """
        given = as_sentences(sentences, input, self.splitter)
        return self._parse(given, "changes" if changes_only else "all")

    def check(self, sentence: Sentence, keep: bool = False) -> None:
        """Raise the InputError that parsing this sentence would."""
        self.reader.builder.check([sentence])
        self.model.structure.check([sentence])
        if keep:
            self.model.structure.check_kept(sentence)

    def _parse(
        self, sentences: Iterable[Sentence], drafts: Drafts, keep: bool = False
    ) -> Iterator[Parses]:
        # For a few, starting threads takes longer than it saves.
        few = isinstance(sentences, list) and len(sentences) <= FEW_SENTENCES
        alone = few and self.threads >= torch.get_num_threads()
        parse_batch = partial(self._parse_batch, drafts=drafts, keep=keep)
        with nullcontext() if alone else batch_workers(self.threads) as pool:
            running: Iterator[Parses] = iter(())
            for window, _ in windows(sentences, weight):
                batches = self._batches(window)
                parts = [[window[index] for index in batch] for batch in batches]
                results = pool.map(parse_batch, parts) if pool else map(parse_batch, parts)
                # The workers start on this window while the caller takes the last one.
                yield from running
                running = _in_input_order(window, batches, results)
            yield from running

    def _batches(self, window: Sequence[Sentence]) -> list[list[int]]:
        lengths = [len(sentence.words) for sentence in window]
        order = sorted((i for i, length in enumerate(lengths) if length), key=lengths.__getitem__)
        cut = bisect(order, _SHORT_SENTENCE, key=lengths.__getitem__)
        words = _CPU_BATCH_WORDS if self.device.type == "cpu" else _GPU_BATCH_WORDS
        padding = words // 16  # costs about as much as one more batch does
        batches = group_by_length(order[:cut], lengths, words, self.batch_size, padding)
        batches += group_by_length(
            order[cut:], lengths, _LONG_BATCH_WORDS, self.batch_size, padding
        )
        return batches[::-1]  # long sentences go first, so that the workers finish together

    def _parse_batch(
        self, sentences: list[Sentence], drafts: Drafts, keep: bool = False
    ) -> list[Parses]:
        batch = self.reader.builder.build(sentences, self.model.vocab, gold=False)
        with torch.inference_mode(), hardware.autocast(self.device, self.dtype):
            return self._frozen.parse(move_to_device(batch, self.device), drafts, keep)


def weight(sentence: Sentence) -> int:
    return len(sentence.words) + 1


def windows[Item](
    items: Iterable[Item], weigh: Callable[[Item], int]
) -> Iterator[tuple[list[Item], bool]]:
    """Each window, and whether it is full, as all but the last are. Batches never cross them."""
    window, size = [], 0
    for item in items:
        window.append(item)
        size += weigh(item)
        if size >= WINDOW_WORDS:
            yield window, True
            window, size = [], 0
    if window:
        yield window, False


def _in_input_order(
    window: Sequence[Sentence], batches: list[list[int]], results: Iterator[list[Parses]]
) -> Iterator[Parses]:
    parsed = dict(zip(chain.from_iterable(batches), chain.from_iterable(results), strict=True))
    for index, sentence in enumerate(window):
        yield parsed.get(index, (sentence,))  # a sentence with no words has nothing to parse
