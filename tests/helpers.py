import json
import os
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
from allennlp.commands.train import TrainModel, train_model
from allennlp.common import Params
from allennlp.common.params import with_overrides
from allennlp.common.util import prepare_environment
from allennlp.training import TrainerCallback

from tests.forking import PROGRAMS, run_forked

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "fixtures"
CASES = FIXTURES / "cases"
TRAIN, DEV, TEST = (FIXTURES / "tree" / f"{name}.conllu" for name in ("train", "dev", "test"))
DATA = ROOT / os.environ.get("IRE2F_DATA", "../shared/data")

METRICS = {"tree": "LAS", "sdp": "LF", "srl": "semantic_F1"}
TASKS = list(METRICS)

NO_CHECKPOINTS = {"trainer.checkpointer.save_completed_epochs": False}

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="no corpora: set IRE2F_DATA")


def _run_afresh(argv, stdin, cwd, env=None, bin_folder=None, **options):
    command = [Path(bin_folder or Path(sys.executable).parent) / argv[0], *map(str, argv[1:])]
    env = os.environ | {name: str(value) for name, value in (env or {}).items()}
    return subprocess.run(command, input=stdin, capture_output=True, env=env, cwd=cwd, **options)


def run(*argv, stdin=b"", cwd=ROOT, check=True, afresh=False, **options):
    """Run an installed command, and return it with its output as text.

    Ours are forked, unless they are to start `afresh` or have `options` for a new interpreter.
    """
    launch = run_forked if argv[0] in PROGRAMS and not (afresh or options) else _run_afresh
    done = launch(argv, stdin, cwd, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert not check or done.returncode == 0, done.stderr
    return done


@contextmanager
def started(program, *arguments, bin_folder=None, **options):
    """A command that runs meanwhile. Its standard error is a pipe of text."""
    command = [Path(bin_folder or Path(sys.executable).parent) / program, *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def error_of(program, *arguments, **options):
    """The last line of a command that must fail, with no traceback."""
    done = run(program, *arguments, check=False, **options)
    assert done.returncode == 1 and "Traceback" not in done.stderr + done.stdout, done.stderr
    return done.stderr.splitlines()[-1]


def peak_bytes(program, *arguments, **options):
    """Measured from a small process, since a child starts with its parent's peak."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = run(
        "python", "-c", script, Path(sys.executable).with_name(program), *arguments, **options
    )
    return int(done.stdout.split()[-1]) * (1 if sys.platform == "darwin" else 1024)


def fixture(task, split):
    (path,) = (FIXTURES / task).glob(f"{split}.*")
    return path


@cache
def _demo_settings(task):
    folder = ROOT / "training_config" / ("" if task == "tree" else task)
    return Params.from_file(folder / "demo.jsonnet").as_dict(quiet=True)


def demo_config(overrides=None, task="tree"):
    paths = {
        "train_data_path": str(fixture(task, "train")),
        "validation_data_path": str(fixture(task, "dev")),
    }
    config = with_overrides(_demo_settings(task), paths | (overrides or {}))
    return Params(json.loads(json.dumps(config, sort_keys=True)))  # as Jsonnet would give it


@TrainerCallback.register("stop_at", exist_ok=True)
class _StopAt(TrainerCallback):
    def __init__(self, serialization_dir: str, score: float):
        super().__init__(serialization_dir)
        self.score = score

    def on_epoch(self, trainer, **_):
        if (trainer._metric_tracker._best_so_far or 0) >= self.score:
            trainer._metric_tracker._patience = 0


def until(score):
    """Settings that end training once dev has that score."""
    return {"trainer.callbacks": [{"type": "stop_at", "score": score}]}


def train(folder, overrides=None, config=None, task="tree", **options):
    """Train in this process, and return the model and its metrics."""
    model = train_model(config or demo_config(overrides, task), folder, **options)
    return model, json.loads((folder / "metrics.json").read_text())


def build_trainer(folder, config):
    config.pop("evaluation")
    prepare_environment(config)
    return TrainModel.from_params(config, serialization_dir=str(folder), local_rank=0).trainer


def parse_of(sentence):
    """A sentence's edges without their probabilities."""
    return [edge[:3] for edge in sentence.edges]


def is_tree(heads):
    """Whether heads, listed from word 1, make a tree with one root."""

    def reaches_root(word):
        for _ in heads:
            word = heads[word - 1]
            if word == 0:
                return True
        return False

    return list(heads).count(0) == 1 and all(map(reaches_root, range(1, len(heads) + 1)))


def row(word_id, form, head="_", label="_"):
    return f"{word_id}\t{form}\t_\t_\t_\t_\t{head}\t{label}\t_\t_\n"
