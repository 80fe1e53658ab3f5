"""The comparisons. Each takes the number of times to repeat a timing."""

import json
import sys
from functools import partial

from benchmarks import measure
from benchmarks.contenders import WORK, Ours, Spacy, Stock, Supar
from benchmarks.corpora import corpus, count_words, stretched
from benchmarks.measure import time_commands, time_latency, time_parsing, time_training
from benchmarks.plot import plot
from benchmarks.refiners import refiners, table5
from benchmarks.running import BIN, run
from ire2f_allennlp.formats.summary import is_projective

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SUPAR = Supar("SuPar", "supar/tree")
GRAPH_SUPAR = Supar("SuPar", "supar/sdp", "sdp", training=(32, 1000), prediction=(32, 1000))
STOCK = Stock("allennlp-models", "stock/tree")
LARGE = Ours("`tree/large`", "tree/large")


def fast(task):
    """Trained on its whole schedule, since speed depends on how sure a model is."""
    contender = Ours(f"`{task}/fast`", f"{task}/fast", task)
    return contender.train_once(corpus(task), corpus(task, "dev"))


def spacy():
    return Spacy("spaCy", "spacy/en").train_once(corpus("tree"), corpus("tree", "dev"))


def with_options(contender, *options):
    return contender.but(f"{contender.name} `{' '.join(options)}`", options=options)


def training(repeats):
    """Also makes the models of equal size, in about equal time, that later parts use."""
    train, third = corpus("tree"), corpus("tree")[::3]
    plans = [
        (SUPAR, train, 2),
        (SUPAR.but("SuPar as shipped", key="supar/shipped", our_memory=False), third, 2),
        (STOCK, train, 2),
        (LARGE, train, 10),
        (Spacy("spaCy", "spacy/timed"), third, 3),
        (Ours("`tree/fast`", "timed/tree", config="tree/fast"), third, 5),
        (Ours("`sdp/fast`", "timed/sdp", "sdp", "sdp/fast"), corpus("sdp"), 5),
        (Ours("`srl/fast`", "timed/srl", "srl", "srl/fast"), corpus("srl")[::3], 5),
    ]
    time_training("English", plans)


def equal_size(repeats):
    settings = [("--precision", "fp32"), ("--precision", "int8"), ("--no-early-exit",)]
    variants = [with_options(LARGE, *options) for options in [*settings, ("--iterations", "0")]]
    sentences = stretched(corpus("tree"), 125_000)
    points = time_parsing("Equal size", [SUPAR, STOCK, LARGE, *variants], sentences, repeats)
    (WORK / "equal_size.json").write_text(json.dumps(points))


def small_model(repeats):
    ours = fast("tree")
    contenders = [spacy(), spacy().but("spaCy, one process", processes=1), ours]
    contenders += [with_options(ours, "--precision", name) for name in ("fp32", "int8")]
    points = time_parsing("Small models", contenders, stretched(corpus("tree"), 250_000), repeats)
    (WORK / "small_model.json").write_text(json.dumps(points))


def accuracy(repeats):
    """A small file, and the plot of its scores against the speeds on large ones."""
    contenders = [SUPAR, STOCK, spacy(), LARGE, fast("tree")]
    scores = time_parsing("English-EWT test", contenders, corpus("tree", "test"), 1, True)
    speeds = {}
    for part in ("equal_size", "small_model"):
        speeds |= json.loads((WORK / f"{part}.json").read_text())
    points = {
        c.name.strip("`") + (", briefly trained" if c in (SUPAR, STOCK, LARGE) else ""): (
            *(speeds[c.name][0], scores[c.name][1]),
            type(c) is Ours,
        )
        for c in contenders
    }
    plot(points, WORK / "accuracy-speed.png")


def shortcuts(repeats):
    """Dev scores under each setting, as changes from that in fp32 with every iteration."""
    turkish = Ours("`tree/fast`", "tr/fast", config="tree/fast")
    turkish.train_once(corpus("tr"), corpus("tr", "dev"))
    models = [(fast(task), task) for task in ("tree", "sdp", "srl")]
    settings = [("fp32", "--no-early-exit"), ("fp32", "--early-exit")]
    settings += [("bf16", "--no-early-exit"), ("int8", "--no-early-exit")]
    rows = []
    for model, name in [*models, (turkish, "tr"), (LARGE, "tree")]:
        scores, dev = [], corpus(name, "dev")
        for setting in settings:
            with_options(model, "--precision", *setting).parse(model.write_input(dev, "all"))
            scores.append(measure.accuracy(model, dev))
        changes = (f"{score - scores[0]:+.2f}" for score in scores[1:])
        rows.append([model.name, name, f"{scores[0]:.2f}", *changes])
    header = ["Model", "Corpus", "fp32", "Early exit", "bf16", "int8"]
    measure.print_table("What the shortcuts cost on dev", header, rows)


def interfaces(repeats):
    commands = ["ire2f parse", "allennlp predict", "allennlp evaluate"]
    names = {command: f"`{command}`" for command in commands} | {"parser": "`Parser.parse`"}
    json_names = {"allennlp predict, JSON": "`allennlp predict`, JSON", "predictor": "predictor"}
    for task, own in {"tree": names | json_names, "sdp": names, "srl": names}.items():
        contenders = [fast(task).but(name, interface=key) for key, name in own.items()]
        time_parsing(f"`{task}/fast`", contenders, stretched(corpus(task), 250_000), repeats)


def scale(repeats):
    contenders = [fast(task) for task in ("tree", "sdp", "srl")]
    for words in (25_000, 250_000, 2_500_000):
        time_parsing("Scale", contenders, stretched(corpus("tree"), words), 1)


def lengths(repeats):
    for title, kept in {"1 to 8": range(1, 9), "50 to 159": range(50, 160)}.items():
        sentences = stretched([s for s in corpus("tree") if len(s.words) in kept], 50_000)
        time_parsing(f"Sentences of {title}", [SUPAR, LARGE, spacy(), fast("tree")], sentences, 1)


def other_treebanks(repeats):
    """No setting was chosen on these."""
    for name, language, epochs in [("la", "Latin-CIRCSE", 20), ("zh", "Chinese-GSD", 3)]:
        train, dev = corpus(name), corpus(name, "dev")
        peer = Spacy("spaCy", f"spacy/{name}", language="xx").train_once(train, dev, epochs)
        ours = Ours("`tree/fast`", f"{name}/fast", config="tree/fast")
        contenders = [peer, ours.train_once(train, dev, 2 * epochs)]
        time_parsing(language, contenders, stretched(dev, 100_000), 1, scored=True)


def one_sentence(repeats):
    ours = fast("tree")
    ways = [
        model.but(f"{model.name}, {name}", interface=interface)
        for model, name, interface in [
            (LARGE, "`Parser.parse`", "parser"),
            (ours, "`Parser.parse`", "parser"),
            (ours, "predictor", "predictor"),
        ]
    ]
    sentences = [sentence for sentence in corpus("tree") if len(sentence.words) == 20][:200]
    time_latency("One sentence of 20 words", [SUPAR, STOCK, spacy(), *ways], sentences, repeats)
    path = ours.write_input(sentences[:1], "one")
    commands = {
        '`python -c "import torch"`': partial(run, sys.executable, "-c", "import torch"),
        "`ire2f parse`": partial(ours.parse, path),
        "`allennlp predict`": partial(ours.but("", interface="allennlp predict").parse, path),
        "`ire2f --help`": partial(run, BIN / "ire2f", "--help"),
    }
    time_commands("From the start to the first sentence", commands, 2 * repeats - 1)


def scoring(repeats):
    ours, sentences = fast("tree"), corpus("tree", "dev")
    ours.parse(ours.write_input(sentences, "all"))
    files = ours.write(sentences, "gold"), ours.output
    commands = {
        "`udeval`": partial(run, BIN / "udeval", *files),
        "`ire2f score`": partial(run, BIN / "ire2f", "score", *files),
    }
    time_commands(f"Scoring {count_words(sentences):,} words", commands, repeats)


def _against_supar(title, peer, ours, train, to_parse, repeats, epochs=4):
    """Ours trains for longer, since a model that is still unsure keeps more edges."""
    time_training(title, [(peer, train, 2), (ours, train, epochs)])
    time_parsing(title, [peer, ours], to_parse, repeats)


def transformer(repeats):
    peer = SUPAR.but("SuPar", key="supar/minilm", transformer=MINILM, training=(32, 1000))
    settings = {"trainer.optimizer.parameter_groups.0.1.lr": 2e-4, "data_loader.batch_words": 500}
    variables = {"TRANSFORMER": MINILM}
    ours = Ours("`tree/accurate`", "tree/accurate", overrides=settings, environment=variables)
    _against_supar("MiniLM-L6", peer, ours, corpus("tree")[::6], corpus("tree")[1::3], repeats)


def graphs(repeats):
    ours, sentences = Ours("`sdp/large`", "sdp/large", "sdp"), corpus("sdp")
    _against_supar("Graphs", GRAPH_SUPAR, ours, sentences[::3], sentences, 1, epochs=8)


def _variant(name, config, overrides):
    return Ours(name, f"{name}/{config}", config.split("/")[0], config, overrides=overrides)


def second_order(repeats):
    trees, graphs = corpus("tree"), corpus("sdp")
    peer = SUPAR.but("SuPar MFVI", key="supar/tree-mfvi", method="mfvi")
    hord = _variant("HORD", "tree/large", {"model.refiners": [{"type": "hord", "rank": 100}]})
    _against_supar("HORD, trees", peer, hord, trees[::12], trees[1::6], 1)

    peer = GRAPH_SUPAR.but("SuPar MFVI", key="supar/sdp-mfvi", method="mfvi")
    hord = _variant("HORD", "sdp/large", {"model.refiners": [{"type": "hord", "rank": 150}]})
    _against_supar("HORD, graphs", peer, hord, graphs[::6], graphs[::2], 1)

    peer = SUPAR.but("SuPar crf2o", key="supar/tree-crf2o", method="crf2o")
    crf = _variant(
        "TreeCRF", "tree/large", {"model.refiners": [], "model.structure.type": "tree_crf"}
    )
    train = list(filter(is_projective, trees[::12]))  # SuPar cannot train on the others
    _against_supar("TreeCRF", peer, crf, train, trees[1::6], 1)


def graph_accuracy(repeats):
    """sdp/fast on its own schedule, and SuPar given four times as long."""
    train, dev, test = (corpus("sdp", split) for split in ("train", "dev", "test"))
    ours, peer = Ours("`sdp/fast`", "sdp/fast", "sdp"), GRAPH_SUPAR
    our_epochs = ours.train(train, dev, None)
    peer_epochs = peer.train(train, dev, None, seconds=4 * sum(our_epochs))
    rows = []
    for contender, epochs in [(peer, peer_epochs), (ours, our_epochs)]:
        contender.parse(contender.write_input(test, "test"))
        score = measure.accuracy(contender, test)
        rows.append([contender.name, str(len(epochs)), f"{sum(epochs):.0f}", f"{score:.2f}"])
    measure.print_table("Graphs: DM test", ["Parser", "Epochs", "Seconds", "LF"], rows)


def gpu(repeats):
    """For a machine that has one, which both parsers take by themselves."""
    peer = SUPAR.but("SuPar", key="gpu/supar", prediction=(16, 20_000))
    sizes = ("large", "fast")
    ours = [Ours(f"`tree/{size}`", f"gpu/{size}", config=f"tree/{size}") for size in sizes]
    time_training("GPU", [(peer, corpus("tree"), 3), *((own, corpus("tree"), 5) for own in ours)])
    time_parsing("GPU", [peer, *ours], stretched(corpus("tree"), 500_000), repeats)


BY_DEFAULT = [
    *(training, equal_size, small_model, accuracy, interfaces, scale, lengths, other_treebanks),
    *(shortcuts, one_sentence, scoring, transformer, table5, graphs, second_order),
]
ALL = [*BY_DEFAULT, refiners, graph_accuracy, gpu]
