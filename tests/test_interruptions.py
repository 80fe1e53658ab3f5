"""Kills, signals, full disks and closed pipes."""

import gzip
import io
import json
import math
import random
import resource
import shutil
import signal
import subprocess
import sys
import tarfile
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from allennlp.common import Params
from allennlp.errors import UserError
from allennlp.training import Checkpointer

from ire2f_allennlp import InputError, Parser
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.formats.output import open_output
from ire2f_allennlp.inference import parser as parser_module
from ire2f_allennlp.inference.files import parse_files
from ire2f_allennlp.training import epoch_totals
from ire2f_allennlp.training.optimization import FusedAdamW
from tests.forking import WINDOW_WORDS, run_for
from tests.helpers import (
    DEV,
    FIXTURES,
    ROOT,
    TASKS,
    TRAIN,
    build_trainer,
    demo_config,
    error_of,
    fixture,
    train,
)

KILLS = 20
BIN = Path(sys.executable).parent


def weights_in(archive):
    with tarfile.open(archive) as files:
        return torch.load(files.extractfile("weights.th"))


def assert_equal(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=0)


def test_training_recovers_from_kills(tmp_path):
    demo_config({"trainer.num_epochs": 4}).to_file(tmp_path / "config.json")
    command = "allennlp", "train", tmp_path / "config.json", "-s"
    seconds = run_for(None, *command, tmp_path / "whole")
    moments, kills, folder = random.Random(0), 0, tmp_path / "run [1]"
    while kills < KILLS:
        shutil.rmtree(folder, ignore_errors=True)
        mode = "--force"
        while not (
            took := run_for(
                moments.uniform(0, seconds) if kills < KILLS else None, *command, folder, mode
            )
        ):
            kills += 1
            mode = "--recover" if (folder / "config.json").exists() else "--force"
            if (folder / "model.tar.gz").exists():
                assert weights_in(folder / "model.tar.gz")
        assert_equal(*(weights_in(run / "model.tar.gz") for run in (folder, tmp_path / "whole")))
        if mode == "--force":  # after a slow first run, most kills would come too late
            seconds = min(seconds, took)


STOCK_DROPOUT = {
    "model.encoder": {"type": "lstm", "hidden_size": 8, "num_layers": 2, "dropout": 0.5}
}
STOCK_LOADER = {"batch_sampler": {"type": "bucket", "batch_size": 8, "sorting_keys": ["batch"]}}
VARIANTS = {
    "stock dropout": STOCK_DROPOUT,
    "stock loaders": {"data_loader": STOCK_LOADER, "validation_data_loader": STOCK_LOADER},
    "batches in turn": {"trainer.parallel_batches": False},
    "early stop": {"trainer.patience": 1, "trainer.optimizer.lr": 1e-9},
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_recovery_after_each_file_gives_the_same_weights(tmp_path, monkeypatch, variant):
    """The folder is copied just after each file is renamed into it, as a kill would leave it."""
    settings, whole, copies = VARIANTS[variant] | {"trainer.num_epochs": 3}, tmp_path / "whole", []

    def replace_and_copy(source, target):
        Path(source).rename(target)
        copies.append(shutil.copytree(whole, tmp_path / str(len(copies))))

    with monkeypatch.context() as patch:
        patch.setattr("os.replace", replace_and_copy)
        _, metrics = train(whole, settings)
    expected = weights_in(whole / "model.tar.gz")
    shutil.rmtree(whole)
    assert len(copies) >= 8
    for folder in copies[1:]:
        train(folder, settings, recover=True)
        assert_equal(weights_in(folder / "model.tar.gz"), expected)
        assert len(list(folder.glob("metrics_epoch_*"))) == metrics["epoch"] + 1


THREE_STEPS = {
    "data_loader.batch_words": 10_000,
    "data_loader.batch_size": math.ceil(len(list(Conllu().read(TRAIN))) / 6),
}


@pytest.mark.parametrize("stops", [(1, 2), (3,), (4,)])
def test_an_epoch_recovered_midway_reports_its_whole_loss_and_time(tmp_path, monkeypatch, stops):
    """Each step takes a second by the clock, and an epoch has three."""
    settings = THREE_STEPS | {
        "trainer.num_epochs": 2,
        "trainer.checkpointer.save_every_num_batches": 1,
    }
    steps, save = [], Checkpointer.maybe_save_checkpoint
    clock = SimpleNamespace(perf_counter=lambda: len(steps))
    monkeypatch.setattr(epoch_totals, "time", clock)
    clear = FusedAdamW.zero_grad  # which starts each step
    monkeypatch.setattr(FusedAdamW, "zero_grad", lambda self: steps.append(clear(self)))

    def save_and_stop(self, trainer, *place):
        save(self, trainer, *place)
        if left and len(steps) == left[0]:
            raise InterruptedError(left.pop(0))

    monkeypatch.setattr(Checkpointer, "maybe_save_checkpoint", save_and_stop)
    left = list(stops)
    for number in range(len(stops)):
        with pytest.raises(InterruptedError):
            train(tmp_path / "stopped", settings, recover=number > 0)
    train(tmp_path / "stopped", settings, recover=True)
    train(tmp_path / "whole", settings)
    for name in ("metrics_epoch_0.json", "metrics_epoch_1.json"):
        own, whole = (json.loads((tmp_path / d / name).read_text()) for d in ("stopped", "whole"))
        assert own["training_loss"] == pytest.approx(whole["training_loss"])
        assert own["training_seconds"] == whole["training_seconds"] == 3


@pytest.mark.parametrize(
    ("settings", "epochs"),
    [
        ({}, [1, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33, 35]),
        ({"trainer.checkpointer.keep_most_recent_by_count": 5}, [1, 2, 3, 4]),
        ({"trainer.checkpointer.keep_most_recent_by_age": 60}, [1, 2, 3, 4]),
    ],
)
def test_short_epochs_share_a_checkpoint_unless_older_ones_are_kept(
    tmp_path, monkeypatch, settings, epochs
):
    """An epoch has three steps, so one in 17 is due. Every third is validated."""
    saved, save = [], Checkpointer.save_checkpoint

    def save_and_note(self, trainer):
        save(self, trainer)
        saved.append(trainer._epochs_completed)
        if len(saved) == len(epochs):
            raise InterruptedError

    monkeypatch.setattr(Checkpointer, "save_checkpoint", save_and_note)
    with pytest.raises(InterruptedError):
        train(tmp_path, THREE_STEPS | settings | {"trainer.num_epochs": 45})
    assert saved == epochs


def test_a_released_checkpoint_recovers(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    shutil.unpack_archive(FIXTURES / "archives/checkpoint.tar.gz", tmp_path, filter="data")
    _, metrics = train(tmp_path, config=Params.from_file(tmp_path / "config.json"), recover=True)
    assert not (tmp_path / "metrics_epoch_0.json").exists()
    assert metrics["epoch"] == 39 and metrics["best_validation_LAS"] > 0.9


def test_recovery_refuses_changed_data(tmp_path):
    settings = {"validation_data_path": shutil.copy(DEV, tmp_path), "trainer.num_epochs": 1}
    train(tmp_path / "run", settings)
    shutil.copy(TRAIN, tmp_path / DEV.name)
    with pytest.raises(UserError, match=r"dev\.conllu has changed"):
        train(tmp_path / "run", settings, recover=True)


def test_spoilt_weights_never_replace_the_last_checkpoint(tmp_path):
    trainer = build_trainer(tmp_path, demo_config({"trainer.num_epochs": 100}))
    train_epoch = trainer._train_epoch

    def spoil_the_second(epoch):
        metrics = train_epoch(epoch)
        if epoch == 1:
            trainer.model.root.data[0] = torch.nan
        return metrics

    trainer._train_epoch = spoil_the_second
    with pytest.raises(UserError, match="no longer finite; the last checkpoint is kept"):
        trainer.train()
    (checkpoint,) = tmp_path.glob("model_state_*")
    assert torch.load(checkpoint)["root"].isfinite().all()


@pytest.mark.parametrize(
    ("task", "name"), [("tree", "in place"), ("sdp", "out.gz"), ("srl", "out")]
)
def test_parsing_resumes_after_kills(tmp_path, archive_of, task, name):
    text, source = 30 * fixture(task, "train").read_bytes(), tmp_path / "in place"
    source.write_bytes(text)
    command = "ire2f", "parse", "-m", archive_of(task), "--precision", "bf16", source, "-o"
    out, whole = tmp_path / name, tmp_path / f"whole {name}"
    seconds = run_for(None, *command, whole)
    moments, kills, resumed = random.Random(0), 0, 0
    while kills < KILLS / 3 or not resumed:
        out.write_bytes(text)
        while not run_for(moments.uniform(0, seconds), *command, out, "--resume"):
            kills += 1
            resumed += out.with_name(f"{name}.partial.json").exists()
            assert out.read_bytes() in (text, whole.read_bytes())
            if out.read_bytes() != text:  # killed on its way out
                break
        assert out.read_bytes() == whole.read_bytes()
    assert (gzip.decompress if task == "sdp" else bytes)(out.read_bytes()).count(
        b"\n"
    ) == text.count(b"\n")


@pytest.fixture
def stopped(tmp_path, parser, monkeypatch):
    """Stops a parse of "in" to "out" by Ctrl-C, and gives the sentences parsed since."""
    monkeypatch.setattr(parser_module, "WINDOW_WORDS", WINDOW_WORDS)
    (tmp_path / "in").write_bytes(5 * TRAIN.read_bytes())
    parsed, parse = [], Parser.parse

    def stop_once(self, sentences, **options):
        for sentence in parse(self, sentences, **options):
            parsed.append(sentence)
            if len(parsed) == 200 and not (tmp_path / "was stopped").exists():
                (tmp_path / "was stopped").touch()
                raise KeyboardInterrupt
            yield sentence

    monkeypatch.setattr(Parser, "parse", stop_once)
    with pytest.raises(KeyboardInterrupt):
        parse_files(parser, [tmp_path / "in"], tmp_path / "out")
    parsed.clear()
    return parsed


def test_resuming_parses_only_the_rest(tmp_path, parser, stopped):
    with (tmp_path / "out.partial").open("ab") as file:
        file.write(b"1\thalf a li")
    parse_files(parser, [tmp_path / "in"], tmp_path / "out", resume=True)
    assert 100 <= len(stopped) < 150 and not list(tmp_path.glob("out.*"))
    parse_files(parser, [tmp_path / "in"], tmp_path / "whole")
    assert (tmp_path / "out").read_bytes() == (tmp_path / "whole").read_bytes()


def test_another_writer_of_the_partial_file_voids_its_record(tmp_path, parser, stopped):
    with pytest.raises(KeyboardInterrupt), open_output(tmp_path / "out") as file:
        file.write(b"#" * 100_000)
        raise KeyboardInterrupt
    parse_files(parser, [tmp_path / "in"], tmp_path / "out", resume=True)
    assert len(stopped) == 300 and b"##" not in (tmp_path / "out").read_bytes()


def test_resuming_refuses_any_change(tmp_path, parser, archive, stopped):
    def refusal(parser=parser, source=tmp_path / "in", **options):
        before = (tmp_path / "out.partial").read_bytes()
        with pytest.raises(UserError) as error:
            parse_files(parser, [source], tmp_path / "out", resume=True, **options)
        assert (tmp_path / "out.partial").read_bytes() == before
        return str(error.value)

    load = partial(Parser.load, archive, precision="fp32", device="cpu")
    retrained, shallower = load(), load()
    retrained.model.root.data[0] += 1
    shallower.model.refiners[0].iterations = 1
    assert "the model has changed" in refusal(retrained)
    assert "the model has changed" in refusal(shallower)
    assert "the precision has changed" in refusal(load(precision="bf16"))
    assert "--skip-bad has changed" in refusal(skip_bad=True)
    assert "the input has changed" in refusal(source=TRAIN)
    assert "not pipes" in refusal(source="-")
    assert "would overwrite the input" in refusal(source=tmp_path / "out.partial")
    (tmp_path / "out.partial").write_text("#")
    assert "cut short" in refusal()
    (tmp_path / "out.partial.json").write_text("[]")
    assert "is damaged" in refusal()


@pytest.mark.parametrize("task", TASKS)
def test_a_failure_spares_an_input_that_is_also_the_output(tmp_path, parser_of, task, monkeypatch):
    monkeypatch.setattr(parser_module, "WINDOW_WORDS", WINDOW_WORDS)
    text = 3 * fixture(task, "train").read_bytes() + b"broken\n"
    (tmp_path / "both").write_bytes(text)
    with pytest.raises(InputError):
        parse_files(parser_of(task), [tmp_path / "both"], tmp_path / "both")
    assert (tmp_path / "both").read_bytes() == text and (tmp_path / "both.partial").exists()


def test_an_unbuffered_output_that_takes_a_part_is_given_the_rest(tmp_path, parser, monkeypatch):
    class Narrow(io.BytesIO):
        def write(self, data):
            return super().write(data[:1000])

    parse_files(parser, [TRAIN], tmp_path / "whole")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(taken := Narrow()))
    parse_files(parser, [TRAIN], None)
    assert taken.getvalue() == (tmp_path / "whole").read_bytes()


def start(program, *arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([BIN / program, *arguments], cwd=ROOT, **pipes | options)


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None, process.communicate()
        time.sleep(0.02)


def test_a_full_disk_is_one_message(tmp_path, archive):
    def fill_at(size):
        return partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))

    (tmp_path / "out").write_text("old")
    parse = "ire2f", "parse", "-m", archive.parent, TRAIN
    commands = {
        "out: File too large": start(*parse, "-o", tmp_path / "out", preexec_fn=fill_at(5000)),
        ".th: File too large": start(
            *("allennlp", "train", "training_config/demo.jsonnet", "-s", tmp_path / "run"),
            preexec_fn=fill_at(8000),
        ),
    }
    if Path("/dev/full").exists():
        with Path("/dev/full").open("wb") as full:
            commands["No space left on device"] = start("ire2f", "score", DEV, DEV, stdout=full)
    for message, process in commands.items():
        printed = process.communicate()[1].decode()
        assert process.returncode == 1 and printed.endswith(message + "\n"), printed
        assert "Traceback" not in printed and "Exception" not in printed
    assert (tmp_path / "out").read_text() == "old" and not list(tmp_path.glob("run/*.th*"))


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_training_with_an_archive(tmp_path, sent, code):
    settings = json.dumps({"trainer.num_epochs": 10_000, "trainer.patience": 10_000})
    process = start(
        "allennlp", "train", "training_config/demo.jsonnet", "-s", tmp_path, "-o", settings
    )
    wait_for(tmp_path / "metrics_epoch_2.json", process)
    process.send_signal(sent)
    assert b"Traceback" not in process.communicate()[1] and process.returncode == code
    assert weights_in(tmp_path / "model.tar.gz")


def test_ctrl_c_and_a_closed_pipe_end_parsing_quietly(tmp_path, archive):
    (tmp_path / "in").write_bytes(2000 * TRAIN.read_bytes())
    process = start("ire2f", "parse", "-m", archive, tmp_path / "in", "-o", tmp_path / "out")
    wait_for(tmp_path / "out.partial.json", process)
    process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == (b"", 130)
    assert not (tmp_path / "out").exists()
    (tmp_path / "in").write_bytes(50 * TRAIN.read_bytes())  # far more than a pipe holds
    for command in [
        ("ire2f", "parse", "-m", archive, tmp_path / "in"),
        ("allennlp", "predict", archive, tmp_path / "in", "--use-dataset-reader"),
    ]:
        with start(*command) as process:
            process.stdout.readline()
            process.stdout.close()
            assert (process.stderr.read(), process.wait()) == (b"", 141)
    assert "absent" in error_of("ire2f", "parse", "-m", archive, tmp_path / "in", "absent")
