"""An archive is data. Each test crafts one that tries to reach a tripwire in its own folder."""

import gzip
import io
import json
import shutil
import socket
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest
import torch
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.common import unpacking
from allennlp.common.archive_guard import TRUST_VARIABLE
from allennlp.common.params import with_overrides
from allennlp.errors import UserError
from allennlp.predictors import Predictor

from ire2f_allennlp import Parser
from tests.helpers import DEV, FIXTURES, error_of, parse_of

TREE, PRETRAINED = (FIXTURES / f"archives/{name}.tar.gz" for name in ("tree", "pretrained"))
WORDS = [["The", "cat", "slept", "."]]
EMBEDDER = "model.embedder.token_embedders.words"
INDEXER = "dataset_reader.token_indexers.words"
_touched = []
sys.addaudithook(
    lambda event, args: event == "open" and "tripwire" in str(args[0]) and _touched.append(args)
)


@pytest.fixture(autouse=True)
def tripwire(tmp_path, monkeypatch):
    """A module and a file that nothing may open. Nothing may connect, or leave files, either."""
    (tmp_path / "tripwire.py").write_text("class Encoder: pass")
    (tmp_path / "temp").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    for name in ("getaddrinfo", "create_connection"):
        monkeypatch.setattr(socket, name, lambda *args, **_: _touched.append(args) or 1 / 0)
    _touched.clear()
    yield str(tmp_path / "tripwire.py")
    assert not _touched and "tripwire" not in sys.modules
    assert not [path for path in (tmp_path / "temp").iterdir() if "torchinductor" not in path.name]


def craft(folder, edit=None, settings=None, base=TREE):
    shutil.unpack_archive(base, folder / "files", filter="data")
    config = folder / "files/config.json"
    config.write_text(json.dumps(with_overrides(json.loads(config.read_text()), settings or {})))
    if edit:
        edit(folder / "files")
    path = shutil.make_archive(folder / "crafted", "gztar", folder / "files")
    shutil.rmtree(folder / "files")
    return path


def with_member(folder, name, **attributes):
    with tarfile.open(TREE) as old, tarfile.open(folder / "crafted.tar.gz", "w:gz") as new:
        member = tarfile.TarInfo(name)
        for key, value in attributes.items():
            setattr(member, key, value)
        new.addfile(member, io.BytesIO(bytes(member.size)))
        for member in old:
            new.addfile(member, old.extractfile(member))
    return folder / "crafted.tar.gz"


def merge_into(path, settings):
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def parse_with(archive):
    return parse_of(next(Parser.load(archive, precision="fp32").parse(WORDS)))


def refused_settings(path):
    transformer = {"type": "pretrained_transformer_mismatched", "model_name": path}
    return [
        ({"model.type": "tripwire.Encoder"}, "--include-package"),
        ({"model.encoder": "tripwire.Encoder"}, "--include-package"),
        ({"model.encoder": {"type": "io.FileIO", "file": path}}, "--include-package"),
        ({"model.refiners": [{"type": "tripwire.Encoder"}]}, "--include-package"),
        ({"model.refiners": [{"type": "unheard_of"}]}, "--include-package"),
        ({"vocabulary": {"type": "tripwire.Encoder"}}, "--include-package"),
        ({"dataset_reader.type": "tripwire.Encoder"}, "--include-package"),
        ({"evaluation.type": "tripwire.Encoder"}, "--include-package"),
        ({"validation_data_loader.type": "tripwire.Encoder"}, "--include-package"),
        ({"model": {"type": "from_archive", "archive_file": path}}, "component from_archive"),
        ({"model.encoder": {"_pretrained": {"archive_file": path}}}, "key _pretrained"),
        ({"validation_data_loader.data_path": path}, "key data_path"),
        ({EMBEDDER: {"type": "elmo_token_embedder", "options_file": path}}, "component elmo"),
        ({EMBEDDER: transformer}, "needs the transformer"),
        ({INDEXER: transformer | {"model_name": "some/hub-model"}}, "needs the transformer"),
        ({EMBEDDER: transformer | {"transformer_kwargs": {"trust_remote_code": True}}}, "kwargs"),
        ({INDEXER: {"type": "characters", "character_tokenizer": {"_pretrained": {}}}}, "key _pre"),
        ({EMBEDDER: {"type": "word_vectors", "path": path, "from_archive": False}}, "key from_"),
        ({EMBEDDER: {"type": "word_vectors", "path": "x", "serialization_dir": path}}, "key ser"),
        ({EMBEDDER: {"type": "word_vectors", "path": path}}, "not a usable model archive"),
        ({EMBEDDER: {"type": "transformer", "model_name": path}}, "not a usable model archive"),
        ({"model.scorer.edge_dim": "wide"}, "not a usable model archive"),
    ]


@pytest.mark.parametrize("case", range(len(refused_settings(""))))
def test_a_config_that_reaches_outside_is_refused(tmp_path, tripwire, case):
    settings, message = refused_settings(tripwire)[case]
    with pytest.raises(UserError, match=message):
        evaluate_from_archive(craft(tmp_path, settings=settings), str(DEV))


def test_files_that_only_training_needs_are_not_read(tmp_path, tripwire):
    initializer = {"regexes": [[".*", {"type": "pretrained", "weights_file_path": tripwire}]]}
    settings = {
        f"{EMBEDDER}.pretrained_file": tripwire,
        "model.initializer": initializer,
        "model.refiners.0.initializer": initializer,
        "vocabulary": {"type": "from_files", "directory": tripwire},
        "train_data_path": tripwire,
        "trainer.type": "tripwire.Encoder",
    }
    assert parse_with(craft(tmp_path, settings=settings)) == parse_with(TREE)


def test_the_language_names_no_module(tmp_path):
    archive = craft(tmp_path, settings={"dataset_reader.language": "en.examples"})
    with pytest.raises(UserError, match="not a language code"):
        Predictor.from_path(archive).predict("Hello")


def test_a_dotted_type_loads_once_imported_or_trusted(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("from ire2f_allennlp.refiners.ire2f import Ire2f")
    archive = craft(tmp_path, settings={"model.refiners.0.type": "mine.Ire2f"})
    assert "--include-package" in error_of("ire2f", "parse", "-m", archive, DEV, cwd=tmp_path)
    with monkeypatch.context() as patch:
        patch.setenv(TRUST_VARIABLE, "1")
        assert parse_with(archive) == parse_with(TREE)
    assert parse_with(archive) == parse_with(TREE)
    del sys.modules["mine"]


def test_pickled_code_is_not_run(tmp_path, tripwire, monkeypatch):
    class Opens:
        def __reduce__(self):
            return open, (tripwire,)

    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    archive = craft(tmp_path, lambda files: torch.save({"root": Opens()}, files / "weights.th"))
    with pytest.raises(UserError, match="holds more than tensors"):
        Parser.load(archive)


def test_a_config_is_not_jsonnet(tmp_path, tripwire):
    archive = craft(tmp_path, lambda f: (f / "config.json").write_text(f"importstr '{tripwire}'"))
    with pytest.raises(UserError, match="not JSON"):
        Parser.load(archive)


def test_a_vocabulary_that_is_an_archive_is_not_unpacked(tmp_path):
    def nest(files):
        shutil.rmtree(files / "vocabulary")
        shutil.copy(TREE, files / "vocabulary")

    with pytest.raises(UserError, match="no vocabulary folder"):
        Parser.load(craft(tmp_path, nest))


def test_a_transformers_settings_fetch_and_run_nothing(tmp_path, tripwire):
    def poison(files):
        (config,) = files.glob("assets/*/config.json")
        code = dict.fromkeys(["AutoModel", "AutoConfig"], "code.Encoder")
        fetched = dict.fromkeys(["attn_implementation", "_attn_implementation"], "some/kernel")
        merge_into(config, fetched | {"auto_map": code, "configuration_files": [tripwire]})
        paths = dict.fromkeys(["vocab", "vocab_file", "tokenizer_file", "gguf_file"], tripwire)
        paths |= {"init_inputs": [tripwire], "auto_map": {"AutoTokenizer": ["code.Encoder"] * 2}}
        merge_into(config.with_name("tokenizer_config.json"), paths)
        config.with_name("special_tokens_map.json").write_text(json.dumps(paths))
        config.with_name("code.py").write_text(f"open({tripwire!r})")

    assert parse_with(craft(tmp_path, poison, base=PRETRAINED)) == parse_with(PRETRAINED)

    def wrap(files):
        merge_into(*files.glob("assets/*/config.json"), {"model_type": "timm_wrapper"})

    with pytest.raises(UserError, match="transformer of type 'timm_wrapper'"):
        Parser.load(craft(tmp_path, wrap, base=PRETRAINED))


@pytest.mark.parametrize(
    ("name", "attributes", "message"),
    [
        ("../../escaped", {}, "outside"),
        ("{folder}/escaped", {}, "outside"),
        ("link", {"type": tarfile.SYMTYPE, "linkname": "weights.th"}, "a link"),
        ("link", {"type": tarfile.LNKTYPE, "linkname": "../../code"}, "a link"),
        ("pipe", {"type": tarfile.FIFOTYPE}, "special file"),
        ("header", {"pax_headers": {"comment": "x" * (2 << 20)}}, "header of over 1 MiB"),
    ],
)
def test_only_plain_files_inside_the_folder_are_unpacked(tmp_path, name, attributes, message):
    with pytest.raises(UserError, match=message):
        Parser.load(with_member(tmp_path, name.format(folder=tmp_path), **attributes))
    assert not (tmp_path / "escaped").exists()


def test_an_archive_past_the_limits_is_refused_from_its_headers(tmp_path, monkeypatch):
    huge = tarfile.TarInfo("weights.th")
    huge.size = unpacking.MAX_BYTES
    (tmp_path / "huge.tar.gz").write_bytes(gzip.compress(huge.tobuf()))
    with pytest.raises(UserError, match="more than 16 GiB"):
        Parser.load(tmp_path / "huge.tar.gz")
    monkeypatch.setattr(unpacking, "MAX_FILES", 5)
    with pytest.raises(UserError, match="more than 5 files"):
        Parser.load(TREE)


@pytest.mark.parametrize("kept", [0, 5, 500, -5000, -4])
def test_a_truncated_archive_says_so(tmp_path, kept):
    (tmp_path / "cut.tar.gz").write_bytes(TREE.read_bytes()[:kept])
    with pytest.raises(UserError, match=r"cut\.tar\.gz .* truncated"):
        Parser.load(tmp_path / "cut.tar.gz")


def test_a_damaged_archive_fails_its_checksum(tmp_path):
    damaged = bytearray(TREE.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    (tmp_path / "damaged.tar.gz").write_bytes(damaged)
    for path in (tmp_path / "damaged.tar.gz", DEV):
        with pytest.raises(UserError, match="not a usable model archive"):
            Parser.load(path)


def test_a_newer_format_asks_for_an_upgrade(tmp_path, archive):
    version = json.loads((archive.parent / "meta.json").read_text())["format_version"]
    newer = {"format_version": version + 1, "unknown": 1}
    crafted = craft(tmp_path, lambda files: merge_into(Path(files, "meta.json"), newer))
    with pytest.raises(UserError, match=f"has format {version + 1}.* Upgrade"):
        Parser.load(crafted)
