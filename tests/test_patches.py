"""A test for each file in patches/. The predict-file and trainer-progress hooks also serve every
test of our own predictor and trainer."""

import io
import json
import shutil
import tarfile
from types import SimpleNamespace
from unittest import mock

import pytest
import torch
from allennlp.commands import parse_args
from allennlp.common import FromParams, Lazy, Params, push_to_hf
from allennlp.common.checks import ConfigurationError, check_for_gpu
from allennlp.common.file_utils import TensorCache
from allennlp.data import Batch, Instance, Token, TokenIndexer, Vocabulary
from allennlp.data.fields import TextField
from allennlp.models import load_archive
from allennlp.models.archival import archive_model
from allennlp.modules import Seq2SeqEncoder, TokenEmbedder
from allennlp.training.learning_rate_schedulers import LearningRateScheduler
from allennlp.training.optimizers import Optimizer

from tests.helpers import error_of, run, train


def test_hub_client(archive, tmp_path):
    import huggingface_hub

    api = mock.create_autospec(huggingface_hub.HfApi, instance=True)
    api.create_repo.return_value = SimpleNamespace(repo_id="us/model")
    (tmp_path / "model").mkdir()
    with mock.patch.object(huggingface_hub, "HfApi", return_value=api):
        push_to_hf("model", archive.parent, organization="us", local_repo_path=tmp_path)
    assert api.create_repo.call_args.args == ("us/model",)
    assert (api.upload_folder.call_args.kwargs["folder_path"] / "config.json").is_file()


def test_transformers_5(tmp_path):
    import transformers

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "b", "##b", "1", "2"]
    transformers.BertTokenizer({p: i for i, p in enumerate(pieces)}).save_pretrained(tmp_path)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    transformers.BertModel(transformers.BertConfig(vocab_size=10, **sizes)).save_pretrained(
        tmp_path
    )
    config = {
        "type": "pretrained_transformer_mismatched",
        "model_name": str(tmp_path),
        "max_length": 4,
    }
    indexers = {"bert": TokenIndexer.from_params(Params(dict(config)))}
    batch = Batch([Instance({"text": TextField([Token("abb"), Token("b")], indexers)})])
    batch.index_instances(Vocabulary())
    tensors = batch.as_tensor_dict()["text"]["bert"]
    assert tensors["token_ids"].tolist() == [[2, 5, 7, 3, 2, 7, 6, 3]]
    embedder = TokenEmbedder.from_params(Params(config))
    assert embedder(**tensors).shape == (1, 2, 8)
    for name in ("huggingface_adamw", "huggingface_adafactor"):
        assert Optimizer.by_name(name)(list(embedder.named_parameters())).param_groups


def test_torch_2(tmp_path):
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1)
    scheduler = LearningRateScheduler.by_name("reduce_on_plateau")(optimizer, patience=0)
    scheduler.step(1)
    scheduler.step(2)
    assert optimizer.param_groups[0]["lr"] == 0.1

    cache = TensorCache(tmp_path / "cache", map_size=1 << 20)
    cache["a"] = torch.ones(2)
    assert cache["a"].tolist() == [1, 1]

    with pytest.raises(ConfigurationError, match="GPU"):
        check_for_gpu(99)

    adam = Params({"type": "adam", "betas": [0, 0.95]})
    weights = [("weight", torch.zeros(1, requires_grad=True))]
    assert Optimizer.from_params(adam, model_parameters=weights).defaults["betas"] == (0, 0.95)

    trainer = {"optimizer": "dense_sparse_adam", "grad_norm": 1, "num_epochs": 1}
    sparse = {"model.embedder.token_embedders.words.sparse": True, "trainer": trainer}
    assert train(tmp_path / "run", sparse)[1]["training_loss"] > 0


@pytest.mark.filterwarnings("error::DeprecationWarning")
def test_python_3_14(tmp_path):
    vocab = Vocabulary(tokens_to_add={"words": ["ü", "a\rb", "a\u2028b", "a\nb"]})
    vocab.save_to_files(tmp_path)
    assert Vocabulary.from_files(tmp_path) == vocab


def test_defer_imports_and_plugin_entry_points(tmp_path):
    script = """
import sys
import allennlp.commands
from allennlp.models import Model
assert Model.by_name("biaf").__name__ == "Biaf"
print({"spacy", "transformers", "boto3", "sklearn", "nltk", "scipy"} & set(sys.modules))
print(Model.by_name("adversarial_bias_mitigator").__name__)
"""
    assert run("python", "-c", script, cwd=tmp_path).stdout == "set()\nAdversarialBiasMitigator\n"


def test_an_upstream_allennlp_is_reported(tmp_path):
    (tmp_path / "allennlp-2.10.1.dist-info").mkdir()
    (tmp_path / "allennlp-2.10.1.dist-info/METADATA").write_text("Name: allennlp\nVersion: 2.10.1")
    done = run("python", "-c", "import ire2f_allennlp.plugin", cwd=tmp_path)
    assert "pip uninstall allennlp" in done.stderr


class Modern(FromParams):
    def __init__(
        self,
        one: Seq2SeqEncoder | None,
        many: list[Seq2SeqEncoder | int] | None,
        quoted: "Seq2SeqEncoder",  # noqa: UP037
        lazy: Lazy["Seq2SeqEncoder"],  # noqa: UP037
    ):
        self.encoders = [one, *many, quoted, lazy.construct()]


def test_modern_annotations():
    def encoder():
        return {"type": "pass_through", "input_dim": 3}

    config = {"one": encoder(), "many": [encoder()], "quoted": encoder(), "lazy": encoder()}
    assert [e.get_output_dim() for e in Modern.from_params(Params(config)).encoders] == [3] * 4


def test_user_errors(tmp_path):
    command = [
        "allennlp",
        "train",
        "training_config/demo.jsonnet",
        "-s",
        tmp_path,
        "-o",
        "{'a.b': 1}",
    ]
    assert "invalid overrides" in error_of(*command)
    assert "Traceback" in run(*command, env={"ALLENNLP_DEBUG": 1}, check=False).stderr


@pytest.mark.parametrize(
    ("name", "message"), [("../escaped", "outside the archive"), ("config.json", "not JSON")]
)
def test_safe_extraction(tmp_path, monkeypatch, name, message):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))
    content, member = b"{ model: 1 + 1 }", tarfile.TarInfo(name)
    member.size = len(content)
    with tarfile.open(tmp_path / "model.tar.gz", "w:gz") as file:
        file.addfile(member, io.BytesIO(content))
    with pytest.raises(ConfigurationError, match=message):
        load_archive(tmp_path / "model.tar.gz")
    assert not list((tmp_path / "temporary").iterdir())


def test_automatic_device(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    for command in ("predict", "evaluate"):
        monkeypatch.setattr("sys.argv", ["allennlp", command, "model", "input"])
        assert parse_args()[1].cuda_device == 0


def test_a_stock_experiment_runs_quietly_with_the_stock_predictor_and_progress_bars(tmp_path):
    (tmp_path / "data").write_text("cats###N sleep###V\n")
    config = {
        "dataset_reader": {"type": "sequence_tagging"},
        "train_data_path": "data",
        "model": {
            "type": "simple_tagger",
            "text_field_embedder": {"token_embedders": {"tokens": {"embedding_dim": 4}}},
            "encoder": {"type": "pass_through", "input_dim": 4},
        },
        "data_loader": {"batch_size": 1},
        "trainer": {"optimizer": {"type": "adam", "lr": 0.3}, "num_epochs": 10},
    }
    (tmp_path / "config").write_text(json.dumps(config))
    done = run("allennlp", "train", "config", "-s", "run", cwd=tmp_path)
    assert json.loads(done.stdout)["training_accuracy"] == 1 and "100%|" in done.stderr
    assert "INFO" in (tmp_path / "run/out.log").read_text()
    predict = ["allennlp", "predict", "run/model.tar.gz", "data", "--use-dataset-reader"]
    stdout = run(*predict, "--predictor", "allennlp.predictors.Predictor", cwd=tmp_path).stdout
    assert '"tags": ["N", "V"]' in stdout


def test_archives_carry_the_assets_folder(tmp_path, archive):
    shutil.copytree(archive.parent, tmp_path / "run")
    (tmp_path / "run/assets/table").write_text("kept")
    with tarfile.open(archive_model(tmp_path / "run")) as saved:
        assert saved.extractfile("assets/table").read() == b"kept"


def test_quick_archives(archive):
    assert archive.read_bytes()[8] == 4  # the gzip header's mark for the fastest level


def test_a_config_can_ask_whether_a_variable_is_set(tmp_path):
    path = tmp_path / "config.jsonnet"
    path.write_text("{ found: std.map(std.native('getenv'), ['IS_SET', 'IS_NOT_SET']) }")
    assert Params.from_file(path, ext_vars={"IS_SET": "1"}).as_dict() == {"found": ["1", None]}
