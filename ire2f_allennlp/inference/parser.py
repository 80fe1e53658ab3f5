"""The one path by which a trained model parses."""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import nullcontext
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader
from allennlp.models import Model
from allennlp.nn.util import move_to_device
from more_itertools import sliced

from ire2f_allennlp.data.batching import group_by_length
from ire2f_allennlp.data.readers import SentenceReader
from ire2f_allennlp.formats.files import FilePath
from ire2f_allennlp.formats.inputs import TEXT_KINDS, split_lines
from ire2f_allennlp.formats.text import Splitter
from ire2f_allennlp.inference import archives, hardware
from ire2f_allennlp.inference.freezing import freeze
from ire2f_allennlp.inference.workers import batch_workers
from ire2f_allennlp.models.biaf import Biaf, Drafts
from ire2f_allennlp.sentence import InputError, Sentence

WINDOW_WORDS = 100_000  # read and sorted by length at a time, which bounds memory
_CPU_BATCH_WORDS, _GPU_BATCH_WORDS = 4000, 32_000
# Memory grows with sentence length too, so long sentences go in smaller batches.
_SHORT_SENTENCE, _LONG_BATCH_WORDS = 100, 2000
_GPU_THREADS = 2  # one prepares a batch while the GPU has the other's
_FEW_SENTENCES = 8  # for these, starting threads takes longer than it saves
_TEXT_AT_A_TIME = 1 << 16  # characters

Item = TypeVar("Item")
Inputs = str | Iterable[Sentence | Sequence[str] | str]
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
    def load(cls, archive: FilePath = archives.BUNDLED, **options: Any) -> "Parser":
        """Load a model.tar.gz, a run's folder, a URL, hf://USER/REPO, or the English model."""
        loaded = archives.load(archive)
        return cls(loaded.model, loaded.validation_dataset_reader, **options)

    def parse(
        self, sentences: Inputs, *, input: str = "text", keep: bool = False
    ) -> Iterator[Sentence]:
        """Yield a parsed Sentence for each Sentence, list of words or string, lazily and in order.

        One string in place of them all is running "text", or has a sentence on each of its
        "lines", or ready "tokens" on each, as `input` says. With `keep`, a Sentence's own edges
        and tags stay, and the rest is parsed around them.
        """
        return (parses[-1] for parses in self._parse(self._read(sentences, input), "last", keep))

    def parse_iterations(
        self, sentences: Inputs, *, input: str = "text", changes_only: bool = False
    ) -> Iterator[Parses]:
        """As `parse`, but yield each sentence's base parse and that of each iteration after it.

        `changes_only` is faster: a parse with the next one's edges and labels is that same object.
        """
        return self._parse(self._read(sentences, input), "changes" if changes_only else "all")

    def check(self, sentence: Sentence, keep: bool = False) -> None:
        """Raise the InputError that parsing this sentence would."""
        self.reader.builder.check([sentence])
        self.model.structure.check([sentence])
        if keep:
            self.model.structure.check_kept(sentence)

    def _read(self, given: Inputs, kind: str) -> Iterable[Sentence]:
        """A list if there are few, and else a stream."""
        if kind not in TEXT_KINDS:
            raise ConfigurationError(f"input must be one of {TEXT_KINDS}, not {kind!r}")
        if isinstance(given, str):
            if kind == "text":
                found = self.splitter.sentences(sliced(given, _TEXT_AT_A_TIME))
            else:
                found = split_lines(enumerate(given.split("\n"), 1), kind, self.splitter)
            return list(found) if len(given) < _TEXT_AT_A_TIME else found
        if kind == "text" and isinstance(given, list | tuple) and self._are_words(given):
            cause = f"{given!r:.60} looks like one sentence's words, which must be a list in a list"
            raise InputError(f'{cause}. If each is a sentence, pass input="lines"')
        found = (self._as_sentence(item, kind) for item in given)
        return list(found) if isinstance(given, Sized) and len(given) <= _FEW_SENTENCES else found

    def _are_words(self, items: Sequence[Any]) -> bool:
        unspaced = len(items) > 1 and all(isinstance(s, str) and " " not in s for s in items)
        return unspaced and 2 * sum(len(self.splitter.sentence(s).words) for s in items) < 3 * len(
            items
        )

    def _as_sentence(self, item: Sentence | Sequence[str] | str, kind: str) -> Sentence:
        if isinstance(item, str):
            return (
                Sentence.from_words(item.split())
                if kind == "tokens"
                else self.splitter.sentence(item)
            )
        return item if isinstance(item, Sentence) else Sentence.from_words(item)

    def _parse(
        self, sentences: Iterable[Sentence], drafts: Drafts, keep: bool = False
    ) -> Iterator[Parses]:
        few = isinstance(sentences, list) and len(sentences) <= _FEW_SENTENCES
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


def windows(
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
