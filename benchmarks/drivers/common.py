"""What the drivers share. Each runs one parser in a process of its own, and prints JSON last."""

import json
import sys
import time
from pathlib import Path
from statistics import median


def read_rows(path):
    """Each sentence's rows of cells. The benchmark's files have no lines but words."""
    with Path(path).open(encoding="utf-8") as file:
        rows = []
        for line in file:
            if line != "\n":
                rows.append(line.split("\t"))
            else:
                yield rows
                rows = []


def read_words(path):
    return ([cells[1] for cells in rows] for rows in read_rows(path))


def write_trees(path, trees):
    """Each tree is its words' (form, head, label)."""
    with Path(path).open("w", encoding="utf-8") as file:
        for tree in trees:
            for number, (form, head, label) in enumerate(tree, 1):
                file.write(f"{number}\t{form}\t_\t_\t_\t_\t{head}\t{label}\t_\t_\n")
            file.write("\n")


def median_latency(parse_one, path):
    """Seconds, over sentences that are each seen once. The first fifth warm the parser up."""
    seconds = []
    for words in read_words(path):
        start = time.perf_counter()
        parse_one(words)
        seconds.append(time.perf_counter() - start)
    return median(seconds[len(seconds) // 5 :])


def run(*actions):
    """The command line is an action's name, and its arguments as JSON."""
    (action,) = (action for action in actions if action.__name__ == sys.argv[1])
    print(json.dumps(action(**json.loads(sys.argv[2]))))
