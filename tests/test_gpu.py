"""The GPU's path: on a GPU where there is one, and what can be checked of it anywhere."""

import pytest
import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from ire2f_allennlp import Parser, Sentence
from ire2f_allennlp.inference import hardware
from tests.helpers import METRICS, TASKS, build_trainer, demo_config, fixture, parse_of, train

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
REFINERS = [{"type": name} for name in ("hord", "srd", "jssrd", "gnn", "ire2f", "ire2f_plus")]


@needs_gpu
@pytest.mark.parametrize("task", TASKS)
def test_a_gpu_gives_the_same_parse(parser_of, task):
    on_cpu = parser_of(task)
    gold = list(on_cpu.reader.format.read(fixture(task, "test")))
    expected = list(map(parse_of, on_cpu.parse(gold)))
    exact = Parser(on_cpu.model, on_cpu.reader, precision="fp32")
    assert exact.device.type == "cuda" and list(map(parse_of, exact.parse(gold))) == expected
    mixed = Parser(on_cpu.model, on_cpu.reader).parse(gold)
    assert sum(parse_of(s) == own for s, own in zip(mixed, expected, strict=True)) > 0.9 * len(gold)


@needs_gpu
@pytest.mark.parametrize("task", TASKS)
def test_a_gpu_trains_every_refiner(tmp_path, task):
    model, metrics = train(tmp_path, {"model.refiners": REFINERS}, task=task)
    assert next(model.parameters()).is_cuda and metrics[f"best_validation_{METRICS[task]}"] > 0.5


class GpuCasting(TorchFunctionMode):
    """A GPU's autocast runs these in fp32, where a CPU's leaves them in bf16."""

    names = {"softmax", "log_softmax", "layer_norm", "sum", "cumsum", "exp", "softplus", "pow"}  # noqa: RUF012

    def __torch_function__(self, function, types, arguments=(), options=None):
        if function.__name__ in self.names and arguments[0].dtype == torch.bfloat16:
            arguments = arguments[0].float(), *arguments[1:]
        return function(*arguments, **(options or {}))


@pytest.mark.parametrize("task", TASKS)
def test_every_refiner_takes_the_types_that_a_gpus_autocast_gives(tmp_path, task):
    settings = {"model.refiners": REFINERS, "model.scorer.diagonal_labels": False}
    trainer = build_trainer(tmp_path, demo_config(settings | {"trainer.cuda_device": -1}, task))
    model, batch = trainer.model, next(iter(trainer.data_loader.loader))["batch"]
    exact = model.eval()(batch)["loss"]
    with hardware.autocast(torch.device("cpu"), torch.bfloat16), GpuCasting():
        assert functional.softmax(torch.ones(1, dtype=torch.bfloat16), 0).dtype == torch.float32
        mixed = model(batch)["loss"]
        with torch.no_grad():
            parses = model.parse(batch, "changes")
    mixed.backward()
    assert mixed.item() == pytest.approx(exact.item(), rel=0.02)
    assert len(parses) == len(batch.sentences)


def test_a_gpu_gets_large_batches_of_short_sentences_only(parser, monkeypatch):
    sentences = [Sentence(["a"] * 20)] * 3000 + [Sentence(["a"] * 500)] * 8
    monkeypatch.setattr(parser, "device", torch.device("cuda"))
    assert list(map(len, parser._batches(sentences))) == [4, 4, 1400, 1600]


@pytest.mark.parametrize(
    ("capability", "dtype"), [((7, 5), torch.float32), ((8, 0), torch.bfloat16)]
)
def test_mixed_precision_is_for_gpus_that_have_bf16(monkeypatch, capability, dtype):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert hardware.choose_dtype("auto", torch.device("cuda")) == dtype
