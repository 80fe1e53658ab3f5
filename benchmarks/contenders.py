"""How to train each parser, and the commands by which it parses a file."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from ire2f_allennlp import Edge, Sentence
from ire2f_allennlp.formats.conll09 import Conll09
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.formats.sdp import Sdp

FORMATS = {"tree": Conllu(), "sdp": Sdp(), "srl": Conll09()}
ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
# What this project sets for itself, and what a user of SuPar could set by hand.
OUR_MEMORY_SETTINGS = {
    "MALLOC_MMAP_THRESHOLD_": 1 << 28,
    "MALLOC_TRIM_THRESHOLD_": 1 << 30,
    "MALLOC_TOP_PAD_": 1 << 26,
    "MALLOC_ARENA_MAX": 1,
    "THP_MEM_ALLOC_ENABLE": 1,
}


def timed(command, environment):
    """The seconds that a command takes, and what it prints."""
    environment = {name: str(value) for name, value in environment.items()}
    start = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)), env=os.environ | environment, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr[-3000:]}")
    return time.perf_counter() - start, done.stdout


@dataclass
class Ours:
    config: str
    folder: Path
    interfaces: tuple[str, ...] = ("ire2f parse", "allennlp predict")
    overrides: dict = field(default_factory=dict)
    variant: str = ""

    # Speed depends on how sure the model is, so it trains for longer than SuPar need.
    epochs = 8

    @property
    def name(self):
        return f"{self.config} {self.variant}".strip()

    def prepare(self, sentences, name):
        """Write sentences in the format that this parser reads."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        render = FORMATS[self.config.split("/")[0]].render
        path.write_text("".join(map(render, sentences)), encoding="utf-8")
        return path

    def train(self, train, dev, epochs=None):
        """The seconds of each epoch's training steps, without its validation."""
        config, run = ROOT / "training_config" / f"{self.config}.jsonnet", self.folder / "run"
        overrides = json.dumps(self.overrides | {"trainer.num_epochs": epochs})
        paths = {"TRAIN_PATH": self.prepare(train, "train"), "DEV_PATH": self.prepare(dev, "dev")}
        timed([BIN / "allennlp", "train", config, "-f", "-s", run, "-o", overrides], paths)
        epochs = json.loads((run / "metrics.json").read_text())["epoch"] + 1
        files = (run / f"metrics_epoch_{epoch}.json" for epoch in range(epochs))
        return [json.loads(file.read_text())["training_seconds"] for file in files]

    def parse(self, interface, path):
        """The seconds of parsing a file into the file "parsed"."""
        model, out = self.folder / "run/model.tar.gz", self.folder / "parsed"
        commands = {
            "ire2f parse": [BIN / "ire2f", "parse", "-m", model, "-o", out, path],
            "allennlp predict": [
                *(BIN / "allennlp", "predict", model, path),
                *("--use-dataset-reader", "--output-file", out),
            ],
        }
        return timed(commands[interface], {})[0]

    def parsed_graphs(self):
        return FORMATS["sdp"].read(self.folder / "parsed")


@dataclass
class Supar:
    task: str
    folder: Path
    python: Path
    # The fastest (buckets, batch size) found; docs/benchmarks.md lists those tried.
    training: tuple[int, int]
    prediction: tuple[int, int]
    our_memory: bool = True
    method: str = "biaffine"

    epochs = 3
    interfaces = ("predict",)

    @property
    def name(self):
        name = "SuPar" if self.method == "biaffine" else f"SuPar {self.method}"
        return f"{name} with our memory settings" if self.our_memory else f"{name} as shipped"

    def prepare(self, sentences, name):
        """Write sentences as CoNLL-U, where SuPar expects a graph in the DEPS column."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if self.task == "sdp":
            sentences = map(_with_graph_in_deps, sentences)
        path.write_text("".join(map(FORMATS["tree"].render, sentences)), encoding="utf-8")
        return path

    def train(self, train, dev, epochs=10_000, seconds="inf"):
        options = ("--dev", self.prepare(dev, "dev"), "--epochs", epochs, "--seconds", seconds)
        _, printed = self._run("train", self.prepare(train, "train"), self.training, *options)
        return json.loads(printed.splitlines()[-1])

    def parse(self, interface, path):
        return self._run(interface, path, self.prediction, "--output", self.folder / "parsed")[0]

    def parsed_graphs(self):
        for sentence in FORMATS["tree"].read(self.folder / "parsed", annotated=False):
            for word, cell in enumerate(sentence.column("deps"), 1):
                for pair in cell.split("|") if cell != "_" else ():
                    head, label = pair.split(":", 1)
                    sentence.edges.append(Edge(int(head), word, label))
            yield sentence

    def _run(self, action, path, batching, *options):
        script = Path(__file__).with_name("supar_peer.py")
        command = [self.python, script, action, self.task, self.folder / "model", path, *options]
        command += ["--buckets", batching[0], "--batch-size", batching[1], "--method", self.method]
        environment = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": 1, "PYTHONUTF8": 1}
        return timed(command, environment | (OUR_MEMORY_SETTINGS if self.our_memory else {}))


def _with_graph_in_deps(sentence):
    cells = [[] for _ in sentence.words]
    for head, word, label, _ in sentence.edges:
        cells[word - 1].append(f"{head}:{label}")
    return Sentence(sentence.words, columns={"deps": ["|".join(cell) or "_" for cell in cells]})
