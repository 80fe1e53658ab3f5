"""The progress bar of commands that parse."""

from collections.abc import Callable, Iterable, Iterator

from tqdm import tqdm


def with_progress[Item](items: Iterable[Item], weight: Callable[[Item], int]) -> Iterator[Item]:
    """Count the words on standard error, if that is a terminal and the work takes a while."""
    with tqdm(desc="parsing", unit=" words", unit_scale=True, delay=1, disable=None) as bar:
        for item in items:
            bar.update(weight(item) - 1)  # a sentence weighs one more than its words
            yield item
