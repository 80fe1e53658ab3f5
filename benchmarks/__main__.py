"""This project beside SuPar. docs/benchmarks.md describes the method."""

import argparse
import os
import platform
import re
import sys
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from benchmarks.contenders import FORMATS, ROOT, Ours, Supar
from benchmarks.measure import forms_only, print_table, time_parsing, time_training
from ire2f_allennlp.scoring.graph import GraphScorer

DATA = ROOT / os.environ.get("IRE2F_DATA", "../shared/data")
WORK = ROOT / "runs/bench"
CORPORA = {
    "tree": "ud/English-EWT-r2.3/en_ewt-ud-{}.conllu",
    "sdp": "sdp/dm/{}.sdp",
    "srl": "srl/English-EWT-PropBank/{}.conll09",
}


def corpus(task, split="train"):
    return list(FORMATS[task].read(DATA / CORPORA[task].format(split)))


def ours(config, **options):
    return Ours(config, WORK / config, **options)


def trees(arguments):
    peer = Supar("tree", WORK / "supar/tree", arguments.peer_python, (16, 5000), (32, 2000))
    contenders, sentences = [peer, ours("tree/large")], corpus("tree")
    time_training(
        "Trees", [(c, sentences[::3]) for c in (replace(peer, our_memory=False), *contenders)]
    )
    time_parsing("Trees", contenders, sentences, arguments.repeats)


def graph_peer(arguments):
    return Supar("sdp", WORK / "supar/sdp", arguments.peer_python, (32, 1000), (32, 1000))


def graphs(arguments):
    contenders, sentences = [graph_peer(arguments), ours("sdp/large")], corpus("sdp")
    time_training("Graphs", [(c, sentences[::3]) for c in contenders])
    time_parsing("Graphs", contenders, sentences, arguments.repeats)


def second_order(title, peer, contender, train, to_parse, repeats):
    time_training(title, [(peer, train), (contender, train)])
    time_parsing(title, [peer, contender], to_parse, repeats)


def variant(config, name, overrides):
    return Ours(config, WORK / name / config, ("ire2f parse",), overrides, f"with {name}")


def hord_trees(arguments):
    folder, sentences = WORK / "supar/tree-mfvi", corpus("tree")
    peer = Supar("tree", folder, arguments.peer_python, (16, 5000), (32, 2000), method="mfvi")
    hord = variant("tree/large", "HORD", {"model.refiners": [{"type": "hord", "rank": 100}]})
    second_order("HORD, trees", peer, hord, sentences[::6], sentences[1::3], arguments.repeats)


def hord_graphs(arguments):
    peer = replace(graph_peer(arguments), folder=WORK / "supar/sdp-mfvi", method="mfvi")
    hord = variant("sdp/large", "HORD", {"model.refiners": [{"type": "hord", "rank": 150}]})
    sentences = corpus("sdp")
    second_order("HORD, graphs", peer, hord, sentences[::3], sentences, arguments.repeats)


def tree_crf(arguments):
    folder, sentences = WORK / "supar/tree-crf2o", corpus("tree")
    peer = Supar("tree", folder, arguments.peer_python, (16, 5000), (32, 2000), method="crf2o")
    settings = {"model.refiners": [], "model.structure.type": "tree_crf"}
    train = list(filter(is_projective, sentences[::6]))  # SuPar cannot train on the others
    crf = variant("tree/large", "TreeCRF", settings)
    second_order("TreeCRF", peer, crf, train, sentences[1::3], arguments.repeats)


def is_projective(sentence):
    spans = sorted(sorted(edge[:2]) for edge in sentence.edges)
    return not any(a < c < b < d for (a, b), (c, d) in combinations(spans, 2))


def tasks(arguments):
    """The three `fast` configs, trained long enough to give about as many edges as in use."""
    every = {"tree": 3, "sdp": 1, "srl": 3}
    pairs = [
        (ours(f"{t}/fast", interfaces=("ire2f parse",)), corpus(t)[:: every[t]]) for t in every
    ]
    time_training("Tasks", pairs)
    time_parsing("Tasks", [contender for contender, _ in pairs], corpus("tree"), arguments.repeats)


def graph_accuracy(arguments):
    """sdp/fast on its own schedule, and SuPar given four times as long."""
    train, dev, test = (corpus("sdp", split) for split in ("train", "dev", "test"))
    fast, peer = ours("sdp/fast"), graph_peer(arguments)
    our_epochs = fast.train(train, dev)
    peer_epochs = peer.train(train, dev, seconds=4 * sum(our_epochs))
    rows = []
    for contender, epochs in [(peer, peer_epochs), (fast, our_epochs)]:
        contender.parse(contender.interfaces[0], contender.prepare(forms_only(test), "test"))
        scorer = GraphScorer()
        scorer.add_all(test, contender.parsed_graphs())
        figures = [f"{100 * scorer.metrics()[name]:.2f}" for name in ("UF", "LF")]
        rows.append([contender.name, str(len(epochs)), f"{sum(epochs):.0f}", *figures])
    print_table("Graphs: DM test", ["Parser", "Epochs", "Seconds", "UF", "LF"], rows)


def describe_machine():
    cpu = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = re.search(r"model name\s*: (.*)", cpu)
    bf16 = "with" if "_bf16" in cpu else "without"
    return (
        f"{name[1] if name else platform.processor()}, {os.cpu_count()} cores, {bf16} native bf16"
    )


def main():
    speed = trees, graphs, tasks, hord_trees, hord_graphs, tree_crf
    parts = {part.__name__: part for part in (*speed, graph_accuracy)}
    command_line = argparse.ArgumentParser(description=__doc__)
    command_line.add_argument("--peer-python", type=Path, required=True)
    command_line.add_argument("--only", nargs="+", choices=parts, default=list(parts)[: len(speed)])
    command_line.add_argument("--repeats", type=int, default=3)
    arguments = command_line.parse_args()
    if not DATA.is_dir():
        sys.exit(f"no corpora in {DATA}: set IRE2F_DATA, as docs/benchmarks.md describes")
    print(describe_machine())
    for name in arguments.only:
        parts[name](arguments)


main()
