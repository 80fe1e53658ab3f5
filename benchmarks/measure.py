"""Timing contenders side by side. The first is the one that ratios refer to."""

from statistics import median

from benchmarks.contenders import WORK
from benchmarks.corpora import count_words
from ire2f_allennlp.scoring.attachment import AttachmentScorer
from ire2f_allennlp.scoring.graph import GraphScorer
from ire2f_allennlp.scoring.roles import RoleScorer

_SCORERS = {"tree": AttachmentScorer, "sdp": GraphScorer, "srl": RoleScorer}
RESULTS = WORK / "results.md"


def print_table(title, header, rows):
    """And add it to RESULTS, so that a stopped run loses nothing."""
    lines = [f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows]]
    print(text := f"\n{title}\n\n{''.join(lines)}", end="", flush=True)
    with RESULTS.open("a", encoding="utf-8") as file:
        file.write(text)


def speed_cells(speeds, reference):
    """Median words/s, their range, and their ratio to the reference's."""
    ratio = median(speeds) / median(reference)
    return [f"{median(speeds):,.0f}", f"{min(speeds):,.0f} to {max(speeds):,.0f}", f"{ratio:.2f}×"]


def time_training(title, plans):
    """Each plan is a contender, its training sentences and its epochs."""
    rows, speeds = [], []
    for contender, sentences, epochs in plans:
        seconds = contender.train(sentences, sentences[:10], epochs)
        speeds.append([count_words(sentences) / epoch for epoch in seconds])
        rows.append([contender.name, *speed_cells(speeds[-1], speeds[0]), f"{sum(seconds):.0f}"])
    print_table(f"{title}: training", ["Parser", "Words/s", "Range", "Ratio", "Seconds"], rows)


def accuracy(contender, golds):
    """Of the last parse, by the task's first measure."""
    if (parsed := contender.parsed()) is None:
        return None
    scorer = _SCORERS[contender.task]()
    scorer.add_all(golds, parsed)
    return 100 * scorer.metrics()[scorer.headline[0]]


def time_parsing(title, contenders, sentences, repeats, scored=False):
    """Whole commands, file to file. Words/s leave out the time of the same command on one sentence.

    Returns each contender's words/s and accuracy.
    """
    inputs = [
        (c.write_input(sentences[:1], "one"), c.write_input(sentences, "all")) for c in contenders
    ]
    starts, runs, scores = [[] for _ in contenders], [[] for _ in contenders], {}
    for _ in range(repeats):  # in turns, so that a slow minute is slow for all
        for place, (contender, (one, whole)) in enumerate(zip(contenders, inputs, strict=True)):
            starts[place].append(contender.parse(one).seconds)
            runs[place].append(contender.parse(whole))
            if scored and place not in scores:
                scores[place] = accuracy(contender, sentences)
    words = count_words(sentences)
    speeds = [
        [words / (run.seconds - median(start)) for run in own]
        for start, own in zip(starts, runs, strict=True)
    ]
    rows = [
        [
            contender.name,
            *speed_cells(speeds[place], speeds[0]),
            f"{median(starts[place]):.2f}",
            f"{median(run.seconds for run in runs[place]):.2f}",
            f"{max(run.megabytes for run in runs[place]):,.0f}",
            *([f"{scores[place]:.2f}" if scores[place] else ""] if scored else []),
        ]
        for place, contender in enumerate(contenders)
    ]
    header = ["Parser", "Words/s", "Range", "Ratio", "Start, s", "Whole, s", "Peak MB"]
    print_table(f"{title}: {words:,} words", header + ["Accuracy"] * scored, rows)
    return {c.name: (median(speeds[i]), scores.get(i)) for i, c in enumerate(contenders)}


def time_commands(title, commands, repeats):
    """`commands` maps names to functions that return a Run."""
    runs = {name: [] for name in commands}
    for name in list(commands) * repeats:
        runs[name].append(commands[name]())
    seconds = {name: median(run.seconds for run in own) for name, own in runs.items()}
    first = next(iter(seconds.values()))
    rows = [
        [name, f"{own:.2f}", f"{own / first:.2f}×", f"{runs[name][0].megabytes:,.0f}"]
        for name, own in seconds.items()
    ]
    print_table(title, ["Command", "Seconds", "Ratio", "Peak MB"], rows)


def time_latency(title, contenders, sentences, repeats):
    seconds = [[] for _ in contenders]
    for _ in range(repeats):
        for contender, own in zip(contenders, seconds, strict=True):
            own.append(contender.latency(contender.write_input(sentences, "each")))
    rows = [
        [contender.name, f"{1000 * median(own):.2f}", f"{median(own) / median(seconds[0]):.2f}×"]
        for contender, own in zip(contenders, seconds, strict=True)
    ]
    print_table(title, ["Parser", "Milliseconds", "Ratio"], rows)
