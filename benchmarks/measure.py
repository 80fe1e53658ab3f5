"""Timing contenders side by side. The first is the one that ratios refer to."""

from statistics import median

from ire2f_allennlp import Sentence


def count_words(sentences):
    return sum(len(sentence.words) for sentence in sentences)


def forms_only(sentences):
    return [Sentence(sentence.words) for sentence in sentences]


def print_table(title, header, rows):
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(row)} |", flush=True)


def _speed_cells(seconds, words, reference):
    """Median words/s, its range, and its ratio to the reference's."""
    fastest, middle, slowest = (words / f(seconds) for f in (min, median, max))
    ratio = median(reference) / median(seconds)
    return [f"{middle:,.0f}", f"{slowest:,.0f} to {fastest:,.0f}", f"{ratio:.2f}×"]


def time_training(title, corpora):
    """`corpora` pairs each contender with its training sentences."""
    runs = []
    for contender, sentences in corpora:
        seconds = contender.train(sentences, sentences[:10], contender.epochs)
        runs.append((contender.name, [epoch / count_words(sentences) for epoch in seconds]))
    rows = [[name, *_speed_cells(seconds, 1, runs[0][1])] for name, seconds in runs]
    print_table(f"{title}: training", ["Parser", "Words/s", "Range", "Ratio"], rows)


def time_parsing(title, contenders, sentences, repeats):
    """File to file. Loading is the same command on one sentence, and is taken off."""
    sentences = forms_only(sentences)
    entries = [(c, interface) for c in contenders for interface in c.interfaces]
    loading, parsing = [[] for _ in entries], [[] for _ in entries]
    for _ in range(repeats):  # in turns, so that a slow minute is slow for all
        for (contender, interface), loads, parses in zip(entries, loading, parsing, strict=True):
            loads.append(contender.parse(interface, contender.prepare(sentences[:1], "one")))
            whole = contender.parse(interface, contender.prepare(sentences, "all"))
            parses.append(whole - loads[-1])
    words = count_words(sentences)
    rows = [
        [
            f"{c.name}, `{interface}`",
            *_speed_cells(parses, words, parsing[0]),
            f"{median(loads):.1f}",
        ]
        for (c, interface), loads, parses in zip(entries, loading, parsing, strict=True)
    ]
    header = ["Parser", "Words/s", "Range", "Ratio", "Start and load, s"]
    print_table(f"{title}: parsing {words:,} words, {repeats} runs", header, rows)
