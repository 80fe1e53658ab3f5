"""How each parser trains, parses a file, and parses one sentence."""

import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.corpora import FORMATS
from benchmarks.running import BIN, ROOT, drive, run
from ire2f_allennlp import Edge, Sentence

WORK = ROOT / "runs/bench"
# What this project sets for itself, and what a peer's user could set by hand.
OUR_MEMORY_SETTINGS = {
    "MALLOC_MMAP_THRESHOLD_": 1 << 28,
    "MALLOC_TRIM_THRESHOLD_": 1 << 30,
    "MALLOC_TOP_PAD_": 1 << 26,
    "MALLOC_ARENA_MAX": 1,
    "THP_MEM_ALLOC_ENABLE": 1,
}


@dataclass
class Contender:
    """`train` returns the seconds of each epoch's steps, and `parse` a Run."""

    name: str
    key: str  # its folder, which variants of one trained model share
    task: str = "tree"

    @property
    def folder(self):
        (WORK / self.key).mkdir(parents=True, exist_ok=True)
        return WORK / self.key

    @property
    def output(self):
        return self.folder / "parsed"

    def but(self, name, **changes):
        return replace(self, name=name, **changes)

    def write(self, sentences, name):
        """Write sentences in the format that this parser reads."""
        with (path := self.folder / name).open("w", encoding="utf-8") as file:
            file.writelines(map(self.render, sentences))
        return path

    def render(self, sentence):
        return FORMATS[self.task].render(sentence)

    def write_input(self, sentences, name):
        return self.write((Sentence(sentence.words) for sentence in sentences), name)

    def parsed(self):
        """What the last `parse` wrote, or None if it wrote no such file."""
        return _read_unchecked(self.output) if self.task == "tree" else None

    def train_once(self, train, dev, epochs=None):
        """For a model that only supplies its weights: keep the one from an earlier run."""
        if not (record := self.folder / "trained").exists():
            record.write_text(json.dumps(self.train(train, dev, epochs)))
        return self


@dataclass
class Ours(Contender):
    config: str = ""  # by default the key
    interface: str = "ire2f parse"
    options: tuple = ()  # of `ire2f parse`
    overrides: dict = field(default_factory=dict)
    environment: dict = field(default_factory=dict)

    @property
    def model(self):
        return self.folder / "run/model.tar.gz"

    def train(self, train, dev, epochs):
        config = ROOT / "training_config" / f"{self.config or self.key}.jsonnet"
        folder = self.model.parent
        overrides = json.dumps(self.overrides | ({"trainer.num_epochs": epochs} if epochs else {}))
        paths = {"TRAIN_PATH": self.write(train, "train"), "DEV_PATH": self.write(dev, "dev")}
        command = BIN / "allennlp", "train", config, "-f", "-s", folder, "-o", overrides
        run(*command, environment=paths | self.environment)
        epochs = json.loads((folder / "metrics.json").read_text())["epoch"] + 1
        files = (folder / f"metrics_epoch_{epoch}.json" for epoch in range(epochs))
        return self._epoch_seconds([json.loads(file.read_text()) for file in files])

    def _epoch_seconds(self, metrics):
        return [epoch["training_seconds"] for epoch in metrics]

    def write_input(self, sentences, name):
        if self.interface == "allennlp evaluate":
            return self.write(sentences, f"{name}.gold")
        if self.interface == "allennlp predict, JSON":
            lines = (json.dumps({"words": sentence.words}) + "\n" for sentence in sentences)
            with (path := self.folder / f"{name}.json").open("w") as file:
                file.writelines(lines)
            return path
        return super().write_input(sentences, name)

    def parse(self, path):
        if self.interface in ("parser", "predictor"):
            return drive("ours", self.interface, model=self.model, path=path)
        predict = "allennlp", "predict", self.model, path, "--output-file", self.output
        program, *arguments = {
            "ire2f parse": ("ire2f", "parse", "-m", self.model, "-o", self.output, path),
            "allennlp predict": (*predict, "--use-dataset-reader"),
            "allennlp predict, JSON": predict,
            "allennlp evaluate": ("allennlp", "evaluate", self.model, path),
        }[self.interface]
        return run(BIN / program, *arguments, *self.options)

    def parsed(self):
        writes_table = self.interface in ("ire2f parse", "allennlp predict")
        return FORMATS[self.task].read(self.output) if writes_table else None

    def latency(self, path):
        return drive("ours", f"{self.interface}_latency", model=self.model, path=path).result


@dataclass
class Stock(Ours):
    """allennlp-models' biaffine parser, on torch's own LSTM and with greedy heads: its fastest."""

    overrides: dict = field(
        default_factory=lambda: {
            "model.encoder": {
                **{"type": "lstm", "input_size": 200, "hidden_size": 400, "num_layers": 3},
                **{"bidirectional": True, "dropout": 0.3},
            },
            "model.use_mst_decoding_for_validation": False,
        }
    )
    environment: dict = field(default_factory=OUR_MEMORY_SETTINGS.copy)

    def _epoch_seconds(self, metrics):
        """It records only the time so far."""
        clocks = (epoch["training_duration"].split(":") for epoch in metrics)
        ends = [3600 * int(h) + 60 * int(m) + float(s) for h, m, s in clocks]
        return [end - start for start, end in zip([0, *ends], ends, strict=False)]

    def write_input(self, sentences, name):
        """It needs tags, and gets the gold ones."""
        tagged = (Sentence(s.words, columns={"upos": s.column("upos")}) for s in sentences)
        return self.write(tagged, name)

    def parse(self, path):
        return self._drive("parse", path=path, output=self.output)

    def parsed(self):
        return Contender.parsed(self)

    def latency(self, path):
        return self._drive("latency", path=path).result

    def _drive(self, action, **arguments):
        return drive("stock", action, environment=self.environment, model=self.model, **arguments)


@dataclass
class Spacy(Contender):
    language: str = "en"
    batch_size: int = 256
    processes: int = os.cpu_count()

    def train(self, train, dev, epochs):
        paths = {"train": self.write(train, "train"), "dev": self.write(dev, "dev")}
        return self._drive("train", language=self.language, epochs=epochs, **paths).result

    def parse(self, path):
        options = {"batch_size": self.batch_size, "processes": self.processes}
        return self._drive("parse", path=path, output=self.output, **options)

    def latency(self, path):
        return self._drive("latency", path=path).result

    def _drive(self, action, **arguments):
        return drive("spacy", action, model=self.folder / "model", **arguments)


@dataclass
class Supar(Contender):
    python: Path = ROOT / ".venv-peers/bin/python"
    # The fastest (buckets, batch size) found; docs/benchmarks.md lists those tried.
    training: tuple[int, int] = (16, 5000)
    prediction: tuple[int, int] = (32, 2000)
    our_memory: bool = True
    method: str = "biaffine"
    transformer: str | None = None

    def render(self, sentence):
        """CoNLL-U, where SuPar expects a graph in the DEPS column."""
        return FORMATS["tree"].render(_in_deps(sentence) if self.task == "sdp" else sentence)

    def train(self, train, dev, epochs, seconds=None):
        paths = {"train": self.write(train, "train"), "dev": self.write(dev, "dev")}
        options = {"epochs": epochs, "seconds": seconds, "transformer": self.transformer}
        return self._drive("train", self.training, **paths, **options).result

    def parse(self, path):
        return self._drive("parse", self.prediction, path=path, output=self.output)

    def latency(self, path):
        return self._drive("latency", self.prediction, path=path).result

    def parsed(self):
        if self.task == "tree":
            return super().parsed()
        return map(_from_deps, FORMATS["tree"].read(self.output, annotated=False))

    def _drive(self, action, batching, **arguments):
        environment = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": 1, "PYTHONUTF8": 1}
        environment |= OUR_MEMORY_SETTINGS if self.our_memory else {}
        arguments |= {"task": self.task, "method": self.method, "model": self.folder / "model"}
        arguments["batching"] = {"buckets": batching[0], "batch_size": batching[1]}
        return drive("supar", action, python=self.python, environment=environment, **arguments)


def _read_unchecked(path):
    """Greedy heads may form cycles, which our reader refuses."""
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n")]
        edges = [Edge(int(row[6]), int(row[0]), row[7]) for row in rows]
        yield Sentence([row[1] for row in rows], edges)


def _in_deps(sentence):
    cells = [[] for _ in sentence.words]
    for head, word, label, _ in sentence.edges:
        cells[word - 1].append(f"{head}:{label}")
    return Sentence(sentence.words, columns={"deps": ["|".join(cell) or "_" for cell in cells]})


def _from_deps(sentence):
    for word, cell in enumerate(sentence.column("deps"), 1):
        for pair in cell.split("|") if cell != "_" else ():
            head, label = pair.split(":", 1)
            sentence.edges.append(Edge(int(head), word, label))
    return sentence
