import json

import pytest
import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.errors import UserError

from ire2f_allennlp import InputError, Parser
from ire2f_allennlp.data.loader import LengthLoader
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.training.parallel import StepLoader
from tests.helpers import (
    CASES,
    NO_CHECKPOINTS,
    ROOT,
    TASKS,
    TRAIN,
    build_trainer,
    demo_config,
    fixture,
    row,
    train,
)

CONFIGS = [p for task in TASKS for p in sorted((ROOT / "training_config" / task).iterdir())]


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_shipped_configs_train(tmp_path, tiny_encoder, one_thread, path):
    data = str(fixture(path.parent.name, "dev"))
    settings = {"train_data_path": data, "validation_data_path": data, "trainer.num_epochs": 3}
    variables = {"TRAIN_PATH": data, "DEV_PATH": data, "TRANSFORMER": tiny_encoder}
    config = Params.from_file(path, settings | NO_CHECKPOINTS, variables)
    metrics = build_trainer(tmp_path, config).train()
    first = json.loads((tmp_path / "metrics_epoch_0.json").read_text())
    assert metrics["validation_loss"] < first["validation_loss"]
    assert ("validation_UPOS" in metrics) == (path.parent.name == "tree" and path.stem != "large")


def test_the_schedule_follows_the_corpus(tmp_path):
    (tmp_path / "big").write_bytes(100 * TRAIN.read_bytes())
    small, big = (
        build_trainer(tmp_path, demo_config({"trainer.num_epochs": None, "train_data_path": path}))
        for path in (str(TRAIN), str(tmp_path / "big"))
    )
    assert small._num_epochs > 2 * big._num_epochs
    assert 500 < small._num_epochs * len(small.data_loader) < big._num_epochs * len(big.data_loader)


def test_batch_scale_multiplies_the_default_batch_alone(parser):
    def batches(**settings):
        loader = LengthLoader(parser.reader, str(TRAIN), **settings)
        loader.index_with(parser.model.vocab)
        return [batch["batch"].mask.shape for batch in loader]

    words = sum(len(sentence.words) for sentence in Conllu().read(TRAIN))
    half = round(500 * (words / 200_000) ** 0.4)
    assert batches(batch_scale=0.5) == batches(batch_words=half) != batches()
    assert batches(batch_scale=0.5, batch_words=99) == batches(batch_words=99)
    with pytest.raises(ConfigurationError, match="batch_scale must be above 0"):
        batches(batch_scale=0)


def test_the_vocabulary_comes_from_training_data_alone(tmp_path):
    (tmp_path / "dev").write_text(3 * (row(1, "zebra", 0, "novel") + "\n"))
    settings = {"validation_data_path": str(tmp_path / "dev"), "trainer.num_epochs": 1}
    model, metrics = train(tmp_path / "run", settings)
    assert "zebra" not in model.vocab.get_token_to_index_vocabulary("words")
    assert (metrics["validation_UAS"], metrics["validation_LAS"]) == (1, 0)


def test_a_treebank_without_tags_trains_without_a_tagger(tmp_path):
    sentences = list(Conllu().read(TRAIN))
    for sentence in sentences:
        sentence.columns = {}
    text = (
        "".join(map(Conllu().render, sentences)) + (CASES / "partly-annotated.conllu").read_text()
    )
    (tmp_path / "bare").write_text(text)
    train(tmp_path / "run", {"train_data_path": str(tmp_path / "bare"), "trainer.num_epochs": 2})
    (parsed,) = Parser.load(tmp_path / "run").parse([["Hello"]])
    assert parsed.column("upos") == ["_"] and parsed.edges[0].label == "root"


@pytest.mark.parametrize("key", ["train_data_path", "validation_data_path"])
def test_bad_data_stops_training_before_its_first_step(tmp_path, key):
    with pytest.raises(InputError, match=r"cycle.conllu:\d: HEAD makes a cycle"):
        train(tmp_path, {key: str(CASES / "cycle.conllu")})
    assert not list(tmp_path.glob("*.th"))


def test_a_loss_that_is_not_finite_stops_training(tmp_path):
    with pytest.raises(UserError, match=r"the loss is (nan|inf)"):
        train(tmp_path, {"trainer.optimizer.lr": 1e20})


def test_parallel_batches_give_the_gradient_of_accumulation(tmp_path):
    optimizer = {"type": "sgd", "lr": 0.5}
    plain = {"trainer.precision": "fp32", "trainer.num_epochs": 3, "trainer.optimizer": optimizer}
    plain["trainer.num_gradient_accumulation_steps"] = 100  # so that both group batches alike
    weights = []
    for parallel in (True, False):
        config = demo_config(plain | {"trainer.parallel_batches": parallel})
        trainer = build_trainer(tmp_path / str(parallel), config)
        assert isinstance(trainer.data_loader, StepLoader) == parallel
        for module in trainer.model.modules():
            if hasattr(module, "threshold"):
                module.threshold = 0
        trainer.train()
        weights.append(trainer.model.state_dict())
    assert weights[0]["scorer.edges.query.weight"].any()
    torch.testing.assert_close(*weights, atol=1e-4, rtol=1e-3)


def test_a_second_run_gives_the_same_weights(tmp_path):
    first, second = (train(tmp_path / name, {"trainer.num_epochs": 3})[0] for name in "ab")
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(("elsewhere", "expected"), [(1, "punct"), (3, "--")])
def test_the_root_label_goes_elsewhere_only_where_the_treebank_mostly_puts_it(
    tmp_path, elsewhere, expected
):
    others = [row(word, "!", 1, "--") for word in range(2, 2 + elsewhere)]
    odd = row(1, "Go", 0, "--") + "".join(others) + "\n"
    (tmp_path / "data").write_text(odd + row(1, "Go", 0, "--") + row(2, ".", 1, "punct"))
    data = dict.fromkeys(["train_data_path", "validation_data_path"], str(tmp_path / "data"))
    train(tmp_path / "run", data)
    (parsed,) = Parser.load(tmp_path / "run").parse([["Go"] + ["!"] * elsewhere])
    assert [edge.label for edge in parsed.edges] == ["--"] + [expected] * elsewhere


def test_training_on_roles_needs_fillpred(tmp_path):
    (tmp_path / "data").write_text(fixture("srl", "dev").read_text().replace("\tY\t", "\t_\t"))
    with pytest.raises(InputError, match=r"data:\d+: .*FILLPRED must be Y"):
        train(tmp_path / "run", {"train_data_path": str(tmp_path / "data")}, task="srl")


def test_the_rate_decays_by_step_and_adam_gives_way_to_amsgrad(tmp_path):
    settings = {
        "trainer.optimizer": {"type": "adam", "lr": 1e-9},  # too low for dev ever to improve
        "trainer.learning_rate_scheduler": {"type": "decay_by_step", "factor": 0.5, "steps": 4},
        "trainer.num_gradient_accumulation_steps": 100,  # one step an epoch
        "trainer.callbacks": [{"type": "switch_to_amsgrad", "patience_steps": 3}],
        "trainer.num_epochs": None,
        "trainer.patience_steps": 5,
        "trainer.validation_metric": "+UPOS",  # edges start in ties, which any step would break
    }
    for limit, steps in [(3, 3), (4, 4), (50, 6)]:
        config = demo_config(settings | {"trainer.max_steps": limit})
        trainer = build_trainer(tmp_path / str(limit), config)
        assert trainer.train()["epoch"] + 1 == steps
        (group,) = trainer.optimizer.param_groups
        assert group["lr"] / 1e-9 == pytest.approx(0.5 ** (steps / 4))
        assert group["amsgrad"] == (steps > 3)


def test_several_roots_are_reported_and_kept(tmp_path, caplog):
    two_roots = row(1, "Yes", 0, "root") + row(2, "no", 0, "root") + "\n"
    (tmp_path / "data").write_text(row(1, "Go", 0, "root") + "\n" + 2 * two_roots)
    trainer = build_trainer(tmp_path, demo_config({"train_data_path": str(tmp_path / "data")}))
    assert "data:3: several roots, as in 2 sentence(s)" in caplog.text
    assert sum(len(batch["batch"].gold.edges) for batch in trainer.data_loader.loader) == 5


@pytest.mark.parametrize("key", ["train_data_path", "validation_data_path"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it has no sentences"),
        (row(1, "Go"), "no word in it has a head"),
        (row(1, "Go", 2, "root"), ":1: HEAD must be a number from 0 to 1"),
        ("".join(row(n + 1, "a", n, "dep") for n in range(1001)), ":1: .* at most 1000 words"),
    ],
    ids=["empty", "blank", "out of range", "too long"],
)
def test_unusable_data_is_refused_before_training_starts(tmp_path, key, text, message):
    (tmp_path / "data").write_text(text)
    settings = {key: str(tmp_path / "data"), "model.structure.decoder": "eisner"}
    with pytest.raises(InputError, match=message):
        build_trainer(tmp_path, demo_config(settings))
