"""Every row that the two papers ran themselves."""

import json
import re
import shlex
from functools import cache
from itertools import cycle, product

import pytest
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.models import load_archive
from allennlp.predictors import Predictor

from tests.helpers import METRICS, ROOT, build_trainer, error_of, fixture, run, train

pytestmark = pytest.mark.usefixtures("one_thread")

ALONE = ["biaf", "srd", "jssrd", "hord", "ire2f"]
UD = ["ar", "eu", "zh", "en", "fi", "he", "hi", "it", "ja", "ko", "ru", "sv", "tr"]
POSTER_UD = ["bg", "ca", "cs", "de", "en", "es", "fr", "it", "nl", "no", "ro", "ru"]
POSTER = ["gnn", "single1o", "local1o", "single2o", "local2o", "local2o-untagged", "crf2o"]
TABLES = {
    "table1": {"CORPUS": ["ptb", "ctb"], "MODEL": [*ALONE, "hord+srd", "hord+jssrd", "hord+ire2f"]},
    "table2": {"CORPUS": UD, "MODEL": ["biaf", "srd", "jssrd", "ire2f"]},
    "table3": {"MODEL": [*ALONE, "hord+ire2f"]},
    "table4": {
        "CORPUS": ["en", "ca", "cs", "de", "es", "ja", "zh"],
        "MODEL": ["biaf", "hord", "ire2f", "hord+ire2f"],
    },
    "table5": {"MODEL": ALONE},
    "table6": {"MODEL": ["biaf", "ire2f", "no-shortcut", "no-relattn", "no-ffn", "no-residual"]},
    "table7": {"CORPUS": ["ptb", "pas"], "ITERATIONS": list("123456")},
    "poster": {"CORPUS": ["ptb", "ctb", *POSTER_UD], "MODEL": POSTER, "BERT": ["yes", "no"]},
}
TASK_OF_READER = {"conllu": "tree", "sdp2015": "sdp", "conll09": "srl"}
PATHS = {"TRAIN_PATH": "train", "DEV_PATH": "dev", "VECTORS_PATH": "none"}
SIZES = re.compile(r"hidden_size|width|rank|.*_dim")


@cache
def _evaluated(table, variables):
    path = ROOT / f"training_config/paper/{table}.jsonnet"
    return Params.from_file(path, ext_vars=PATHS | dict(variables))


def config_of(table, **variables):
    return _evaluated(table, frozenset(variables.items())).duplicate().as_dict(quiet=True)


def on_fixtures(config):
    task = TASK_OF_READER[config["dataset_reader"]["type"]]
    data = str(fixture(task, "dev"))
    return task, config | {"train_data_path": data, "validation_data_path": data}


def shrunk(value):
    if isinstance(value, dict):
        return {key: 16 if SIZES.fullmatch(key) else shrunk(inner) for key, inner in value.items()}
    return list(map(shrunk, value)) if isinstance(value, list) else value


@pytest.fixture(scope="module")
def pretrained(tiny_encoder, tmp_path_factory):
    vectors = tmp_path_factory.mktemp("vectors") / "glove.txt"
    vectors.write_text("the 1 2 3\ncat 3 2 1\n")
    return {"TRANSFORMER": tiny_encoder, "VECTORS_PATH": str(vectors)}


def rows_of(table):
    """Jsonnet is slow, so the first corpus gets every row, and the others one each."""
    choices = TABLES[table]
    corpora = choices.get("CORPUS", [None])
    others = {name: values for name, values in choices.items() if name != "CORPUS"}
    rows = [dict(zip(others, row, strict=True)) for row in product(*others.values())]
    pairs = [*product(corpora[:1], rows), *zip(corpora[1:], cycle(rows))]
    return [row | ({"CORPUS": corpus} if corpus else {}) for corpus, row in pairs]


@pytest.mark.parametrize("table", TABLES)
def test_every_corpus_and_model_builds(tmp_path, pretrained, table):
    configs = {json.dumps(config_of(table, **row, **pretrained)) for row in rows_of(table)}
    assert len(configs) >= len(TABLES[table].get("MODEL", "123456"))
    for config in map(json.loads, configs):
        trainer = build_trainer(tmp_path, Params(on_fixtures(config)[1]))
        assert len(trainer.model.refiners) == len(config["model"]["refiners"])
        assert trainer._num_epochs * len(trainer.data_loader) in (50_000, 100_000)


METHODS = [
    *(("table1", {"CORPUS": "ptb", "MODEL": model}) for model in TABLES["table1"]["MODEL"]),
    *(("table3", {"MODEL": model}) for model in TABLES["table3"]["MODEL"]),
    *(("table4", {"CORPUS": "en", "MODEL": model}) for model in TABLES["table4"]["MODEL"]),
    ("table5", {"MODEL": "ire2f"}),
    *(("table6", {"MODEL": model}) for model in TABLES["table6"]["MODEL"][2:]),
    *(("poster", {"CORPUS": "bg", "MODEL": model, "BERT": "no"}) for model in POSTER),
    ("poster", {"CORPUS": "ptb", "MODEL": "single2o", "BERT": "yes"}),
]


@pytest.mark.parametrize(
    ("table", "row"), METHODS, ids=lambda x: x if x in list(TABLES) else x["MODEL"]
)
def test_every_method_trains_evaluates_and_predicts(tmp_path, pretrained, table, row):
    task, config = on_fixtures(shrunk(config_of(table, **row, **pretrained)))
    config["trainer"] |= {"num_epochs": 4, "learning_rate_scheduler": {"type": "decay_by_step"}}
    config["trainer"]["checkpointer"]["save_completed_epochs"] = False
    _, metrics = train(tmp_path, config=Params(config))
    first = json.loads((tmp_path / "metrics_epoch_0.json").read_text())
    assert metrics["validation_loss"] < first["validation_loss"]

    scores = evaluate_from_archive(tmp_path / "model.tar.gz", str(fixture(task, "test")))
    assert 0 <= scores[METRICS[task]] <= 1
    assert ("sentences_per_second" in scores) == (table in ("table5", "table6", "poster"))
    predictor = Predictor.from_archive(load_archive(tmp_path / "model.tar.gz"))
    predictor.predict_file(str(fixture(task, "test")), str(tmp_path / "out"), None, False, True)
    parsed, gold = map(
        predictor.parser.reader.format.read, (tmp_path / "out", fixture(task, "test"))
    )
    assert [s.words for s in parsed] == [s.words for s in gold]


@pytest.mark.parametrize(
    ("table", "row", "name"),
    [
        ("table1", {"CORPUS": "ptb"}, "large-uncased"),
        ("table1", {"CORPUS": "ctb"}, "base-chinese"),
        ("table2", {"CORPUS": "zh"}, "base-chinese"),
        ("table2", {"CORPUS": "tr"}, "base-multilingual-cased"),
        ("table3", {}, "large-uncased"),
        ("table4", {"CORPUS": "en"}, "large-uncased"),
        ("table4", {"CORPUS": "cs"}, "base-multilingual-cased"),
        ("poster", {"CORPUS": "ptb", "MODEL": "gnn", "BERT": "yes"}, "base-cased"),
    ],
)
def test_each_language_has_its_bert(table, row, name):
    config = config_of(table, **{"MODEL": "biaf", "TRANSFORMER": ""} | row)
    embedder = config["model"]["embedder"]["token_embedders"]["transformer"]
    assert embedder["model_name"] == f"google-bert/bert-{name}"


def test_rows_set_what_they_name():
    def refiners(table, **row):
        return config_of(table, **row)["model"]["refiners"]

    assert refiners("table2", CORPUS="tr", MODEL="ire2f")[0]["iterations"] == 5
    assert refiners("table3", MODEL="ire2f")[0]["iterations"] == 4
    assert refiners("table7", CORPUS="pas", ITERATIONS="6")[0]["iterations"] == 6
    assert [r["type"] for r in refiners("table1", CORPUS="ptb", MODEL="HORD+SRD")] == [
        "hord",
        "srd",
    ]
    assert refiners("table6", MODEL="no-ffn") == [
        refiners("table6", MODEL="ire2f")[0] | {"feedforward": False}
    ]
    assert (
        config_of("table1", CORPUS="ctb", MODEL="biaf")["model"]["structure"]["convention"] == "ptb"
    )


def test_a_missing_or_misspelt_variable_lists_the_choices(tmp_path):
    with pytest.raises(ConfigurationError, match=r'set MODEL to one of biaf, srd, .*, not "hrod"$'):
        config_of("table3", MODEL="hrod")
    command = "train", "training_config/paper/table7.jsonnet", "-s", tmp_path
    message = error_of("allennlp", *command, env=PATHS | {"CORPUS": "", "ITERATIONS": "1"})
    assert message.endswith("set CORPUS to one of ptb, pas")


@pytest.mark.parametrize(("table", "row"), [("table1", {"CORPUS": "ptb"}), ("table5", {})])
def test_ire2f_has_a_tenth_of_the_parameters(tmp_path, tiny_encoder, table, row):

    sizes = {}
    for name in ("ire2f", "srd", "jssrd"):
        config = on_fixtures(config_of(table, **row, MODEL=name, TRANSFORMER=tiny_encoder))[1]
        config["model"]["embedder"]["token_embedders"]["transformer"]["projection_dim"] = (
            1024  # as wide as BERT
        )
        model = build_trainer(tmp_path, Params(config)).model
        sizes[name] = sum(parameter.numel() for parameter in model.refiners.parameters())
    assert 10 * sizes["ire2f"] <= min(sizes["srd"], sizes["jssrd"])


@pytest.mark.parametrize(("task", "metric"), [("tree", "LAS"), ("sdp", "f1")])
def test_the_stock_parsers_train_beside_the_plugin(tmp_path, task, metric):
    paths = dict.fromkeys(PATHS, str(fixture(task, "dev")))
    smaller = {"trainer.num_epochs": 2, "model.encoder.hidden_size": 8}
    smaller |= {f"model.{part}_representation_dim": 8 for part in ("arc", "tag")}
    config = Params.from_file(ROOT / f"training_config/stock/{task}.jsonnet", smaller, paths)
    _, trained = train(tmp_path, config=config)
    scores = evaluate_from_archive(tmp_path / "model.tar.gz", str(fixture(task, "dev")))
    assert scores[metric] == pytest.approx(trained[f"best_validation_{metric}"])
    assert scores["loss"] == pytest.approx(trained["best_validation_loss"], rel=0.01)


def test_the_example_refiner_runs_as_its_page_says(tmp_path):
    page = (ROOT / "docs/refiners.md").read_text(encoding="utf-8")
    code, commands = re.findall(r"```(?:python|sh)\n(.*?)```", page, re.DOTALL)
    assert len(code.splitlines()) < 40
    (tmp_path / "echo.py").write_text(code)
    (tmp_path / "fixtures").symlink_to(ROOT / "fixtures")
    (tmp_path / "training_config").symlink_to(ROOT / "training_config")
    dev, printed = str(fixture("tree", "dev")), []
    for line in commands.replace("tree/fast", "demo").replace("$DEV_PATH", dev).splitlines():
        printed.append(run(*shlex.split(line), cwd=tmp_path).stdout)
    assert json.loads(printed[1])["LAS_iteration_2"] > 0.8
    assert printed[2].count("\troot\t") == fixture("tree", "dev").read_text().count("\troot\t")
    message = error_of("ire2f", "parse", "-m", "runs/echo", dev, cwd=tmp_path)
    assert "--include-package" in message
