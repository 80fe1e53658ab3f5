"""Grouping sentences of like length, so that little of a batch is padding."""

from collections.abc import Iterable, Sequence


def group_by_length(
    order: Iterable[int],
    lengths: Sequence[int],
    max_words: int,
    max_sentences: int | None,
    max_padding: int | None = None,
) -> list[list[int]]:
    """Cut `order`, which runs from short sentences to long ones, into batches.

    A batch holds at most `max_words` words with its padding, unless it is one sentence. Without a
    `max_padding`, a third of it may be padding.
    """
    # Below this much padding, one batch is cheaper than two.
    free_padding = max_words // 8
    batches: list[list[int]] = [[]]
    words = longest = 0
    for index in order:
        length, size = lengths[index], len(batches[-1])
        padded = max(longest, length) * (size + 1)
        wasteful = padded - words - length > (max_padding or max(free_padding, words // 2))
        if size and (padded > max_words or wasteful or size == max_sentences):
            batches.append([])
            words = longest = 0
        batches[-1].append(index)
        words, longest = words + length, max(longest, length)
    return batches if words else []
