"""How to train each parser, and the commands by which it parses a file."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def timed(command, environment):
    """The seconds that a command takes, and what it prints."""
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

    def train(self, train, dev, epochs):
        """The seconds of each epoch, with its validation and checkpoint."""
        config = ROOT / "training_config" / f"{self.config}.jsonnet"
        overrides = json.dumps({"trainer.num_epochs": epochs})
        command = [BIN / "allennlp", "train", config, "-f", "-s", self.folder, "-o", overrides]
        timed(command, {"TRAIN_PATH": str(train), "DEV_PATH": str(dev)})
        elapsed = [0.0]
        for epoch in range(epochs):
            metrics = json.loads((self.folder / f"metrics_epoch_{epoch}.json").read_text())
            hours, minutes, seconds = map(float, metrics["training_duration"].split(":"))
            elapsed.append(3600 * hours + 60 * minutes + seconds)
        return [end - start for start, end in pairwise(elapsed)]

    def interfaces(self):
        """For each command, a function from an input file to the seconds of parsing it."""
        model, out = self.folder / "model.tar.gz", self.folder / "parsed"
        commands = {
            "ire2f parse": [BIN / "ire2f", "parse", "-m", model, "-o", out],
            "allennlp predict": [
                *(BIN / "allennlp", "predict", model),
                *("--use-dataset-reader", "--output-file", out),
            ],
        }
        return {
            f"{self.config}, {name}": lambda path, command=command: timed([*command, path], {})[0]
            for name, command in commands.items()
        }


@dataclass
class Supar:
    task: str
    folder: Path
    python: Path
    # The fastest (buckets, batch size) found; docs/benchmarks.md lists those tried.
    training: tuple[int, int]
    prediction: tuple[int, int]

    def train(self, train, dev, epochs):
        _, printed = self._run("train", train, self.training, "--dev", dev, "--epochs", epochs)
        return json.loads(printed.splitlines()[-1])

    def interfaces(self):
        output = ("--output", self.folder / "parsed")
        return {"SuPar": lambda path: self._run("predict", path, self.prediction, *output)[0]}

    def _run(self, action, path, batching, *options):
        script = Path(__file__).with_name("supar_peer.py")
        command = [self.python, script, action, self.task, self.folder / "model", path, *options]
        command += ["--buckets", batching[0], "--batch-size", batching[1]]
        # SuPar gets the allocator settings that this project makes for itself.
        environment = {
            "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
            "MALLOC_MMAP_THRESHOLD_": str(1 << 28),
            "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
            "MALLOC_TOP_PAD_": str(1 << 26),
            "PYTHONUTF8": "1",
        }
        return timed(command, environment)
