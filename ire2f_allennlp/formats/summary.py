"""What a corpus holds, in a few lines."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ire2f_allennlp.sentence import BLANK, Sentence


def summary(sentences: Sequence[Sentence], trees: bool) -> Iterator[str]:
    lengths = [len(sentence.words) for sentence in sentences]
    yield f"{len(sentences):,} sentences and {sum(lengths):,} words; the longest has {max(lengths)}"
    labels = Counter(edge.label for sentence in sentences for edge in sentence.edges)
    commonest = ", ".join(label for label, _ in labels.most_common(5))
    yield f"{labels.total():,} edges with {len(labels)} labels, most often {commonest}"
    if once := sorted(label for label, count in labels.items() if count == 1):
        yield f"labels used only once: {', '.join(once[:10])}{', ...' if once[10:] else ''}"
    filled = {name for s in sentences for name, cells in s.columns.items() if set(cells) != {BLANK}}
    yield f"other columns: {', '.join(sorted(filled)) or 'none'}"
    if trees:
        partial = sum(len(s.edges) < len(s.words) for s in sentences)
        crossing = len(sentences) - sum(map(is_projective, sentences))
        yield f"sentences with blank heads: {partial:,}; with crossing edges: {crossing:,}"


def is_projective(sentence: Sentence) -> bool:
    open_until: list[int] = []  # the right ends of the edges that pass over this place
    for left, right in sorted((sorted(e[:2]) for e in sentence.edges), key=lambda s: (s[0], -s[1])):
        while open_until and open_until[-1] <= left:
            open_until.pop()
        if open_until and open_until[-1] < right:
            return False
        open_until.append(right)
    return True
