import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
import transformers
from allennlp.common import archived_transformers
from allennlp.common.checks import ConfigurationError
from allennlp.errors import UserError
from huggingface_hub import hf_hub_download

from ire2f_allennlp import Edge, Parser
from ire2f_allennlp.data.indexers import Text
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.modules.transformer import Transformer
from tests.helpers import (
    CASES,
    DEV,
    NO_CHECKPOINTS,
    TRAIN,
    build_trainer,
    demo_config,
    is_tree,
    parse_of,
    run,
    train,
    until,
)
from tests.tiny_encoder import WINDOW, save_tiny_encoder

SENTENCES = [("The", "cats", "slept", "."), ("Go",)]
REAL = ["google-bert/bert-base-cased", "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"]


def vectors(embedder, sentences):
    return embedder.eval().embed(Text(sentences)).split(list(map(len, sentences)))


def reference(name, words, layers=(-1,)):
    """Each word's [pieces, width], by the library's own alignment, with the layers averaged."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, add_prefix_space=True)
    inputs = tokenizer(list(words), is_split_into_words=True, return_tensors="pt")
    states = transformers.AutoModel.from_pretrained(name)(**inputs, output_hidden_states=True)
    mean = torch.cat([states.hidden_states[layer] for layer in layers]).mean(0)
    return [mean[[owner == w for owner in inputs.word_ids()]] for w in range(len(words))]


def with_transformer(name, **settings):
    return {
        "dataset_reader.token_indexers.words": {"type": "text"},
        "model.embedder.token_embedders.words": {"type": "transformer", "model_name": name}
        | settings,
        "vocabulary": {},
        "trainer.num_epochs": 3,
    }


@pytest.mark.parametrize("pooling", ["mean", "first", "last"])
def test_pools_pieces_and_mixes_layers(tiny_encoder, tmp_path, pooling):
    embedder = Transformer(tiny_encoder, tmp_path, layers=[0, -2], pooling=pooling)
    for words, found in zip(SENTENCES, vectors(embedder, SENTENCES), strict=True):
        pieces = reference(tiny_encoder, words, [0, -2])
        expected = [{"mean": p.mean(0), "first": p[0], "last": p[-1]}[pooling] for p in pieces]
        torch.testing.assert_close(found, torch.stack(expected))


@pytest.mark.parametrize("length", [WINDOW - 2, WINDOW - 1, 2 * WINDOW, 101])
def test_a_long_sentence_takes_each_piece_from_its_most_central_window(
    tiny_encoder, tmp_path, length
):
    embedder, room = Transformer(tiny_encoder, tmp_path), WINDOW - 2
    words = tuple(chr(97 + position**2 % 23) for position in range(length))
    starts = [*range(0, length - room, room // 2), length - room]
    windows = vectors(embedder, [words[start : start + room] for start in starts])
    (found,) = vectors(embedder, [words])
    for position, vector in enumerate(found):
        distances = [abs(start + (room - 1) / 2 - position) for start in starts]
        assert any(
            torch.allclose(vector, window[position - start], atol=1e-5)
            for start, window, distance in zip(starts, windows, distances, strict=True)
            if distance == min(distances)
        )


def test_odd_words_get_vectors_of_their_own(tiny_encoder, tmp_path):
    embedder = Transformer(tiny_encoder, tmp_path)
    assert embedder.windows.tokenizer.tokenize("\u200b") == []
    same = [("a", "\u200b", "b"), ("a", "☃", "b")], [("[SEP]",), ("[sep]",)]
    for sentences in same:
        torch.testing.assert_close(*vectors(embedder, sentences))
    assert len(embedder.windows.of([("-" * 10_000,)])) == 1


@pytest.mark.parametrize("frozen", [False, True])
def test_an_archive_needs_no_encoder_folder(tmp_path, frozen):
    name = save_tiny_encoder(tmp_path / "encoder")
    before = transformers.AutoModel.from_pretrained(name).encoder.state_dict()
    settings = with_transformer(name, frozen=frozen, layers=[-2, -1], projection_dim=8)
    model, _ = train(tmp_path / "run", settings)
    embedder = model.embedder.token_embedder_words
    after = embedder.encoder.encoder.state_dict()
    assert all(torch.equal(before[key], after[key]) for key in before) == frozen
    assert embedder.mix.any()

    sentences = [["The", "cat", "slept", "."], ["word"] * 200]
    expected = list(Parser.load(tmp_path / "run").parse(sentences))
    (tmp_path / "run/model.tar.gz").rename(tmp_path / "model.tar.gz")
    for folder in ("encoder", "run"):
        shutil.rmtree(tmp_path / folder)
    assert list(Parser.load(tmp_path / "model.tar.gz").parse(sentences)) == expected
    assert is_tree([edge.head for edge in expected[1].edges])


@pytest.mark.parametrize(
    "kind", ["bert", "deberta-v2", "distilbert", "modernbert", "roformer", "t5", "xlm-roberta"]
)
def test_an_archives_weights_make_its_empty_encoder_whole(tmp_path, kind):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(kind, vocab_size=9, pad_token_id=0, **sizes)
    config.save_pretrained(tmp_path)
    whole, loaded = (
        transformers.AutoModel.from_config(config),
        archived_transformers.load_model(tmp_path),
    )
    loaded.load_state_dict(whole.state_dict())
    # Tied weights are listed once, and some buffers are not in an archive.
    tensors = (dict([*own.named_parameters(), *own.named_buffers()]) for own in (loaded, whole))
    torch.testing.assert_close(*tensors, rtol=0, atol=0)


def test_loading_an_encoder_draws_no_weights_and_lets_other_threads_draw(tiny_encoder, monkeypatch):
    def seeded_weights():
        return torch.nn.init.normal_(torch.zeros(3), generator=torch.Generator().manual_seed(0))

    build, drawn_meanwhile = transformers.AutoModel.from_config, []

    def build_beside_a_thread(*args, **kwargs):
        with ThreadPoolExecutor() as pool:
            drawn_meanwhile.append(pool.submit(seeded_weights).result())
        return build(*args, **kwargs)

    monkeypatch.setattr(transformers.AutoModel, "from_config", build_beside_a_thread)
    state = torch.get_rng_state()
    archived_transformers.load_model(Path(tiny_encoder))
    assert torch.equal(torch.get_rng_state(), state)
    torch.testing.assert_close(drawn_meanwhile, [seeded_weights()])


def test_a_command_that_loads_an_encoder_ends_quietly(tiny_encoder, tmp_path):
    train(tmp_path, with_transformer(tiny_encoder) | {"trainer.num_epochs": 1})
    assert run("allennlp", "evaluate", tmp_path / "model.tar.gz", DEV, afresh=True).stderr == ""


def test_odd_words_train_to_a_finite_loss_and_get_trees(tiny_encoder, tmp_path):
    odd = list(Conllu().read(CASES / "odd-words.conllu", annotated=False))
    for sentence in odd:
        sentence.edges = [Edge(word, word + 1, "dep") for word in range(len(sentence.words))]
    (tmp_path / "odd").write_bytes("".join(map(Conllu().render, odd)).encode())
    train(
        tmp_path / "run",
        with_transformer(tiny_encoder) | {"train_data_path": str(tmp_path / "odd")},
    )
    given = [*Conllu().read(CASES / "long-first.conllu", annotated=False), *odd]
    for before, parsed in zip(given, Parser.load(tmp_path / "run").parse(given), strict=True):
        assert parsed.words == before.words and is_tree([edge.head for edge in parsed.edges])
        assert len(parsed.edges) == len(parsed.words)


def test_a_frozen_encoder_reads_each_sentence_once(tiny_encoder, tmp_path, monkeypatch):
    read, features = [], Transformer.features
    monkeypatch.setattr(
        Transformer, "features", lambda self, t: read.extend(t.sentences) or features(self, t)
    )
    corpus = {tuple(s.words) for path in (TRAIN, DEV) for s in Conllu().read(path)}
    losses = []
    for cache in (True, False):
        settings = with_transformer(tiny_encoder, frozen=True, cache=cache)
        trainer = build_trainer(tmp_path, demo_config(settings | {"trainer.precision": "fp32"}))
        trainer._checkpointer = None
        losses.append(trainer.train()["validation_loss"])
        assert (sorted(read) == sorted(corpus)) == cache
    assert losses[0] == pytest.approx(losses[1], rel=1e-3)


def test_only_fine_tuning_masks_pieces_and_never_the_special_ones(tiny_encoder, tmp_path):
    embedder, read = Transformer(tiny_encoder, tmp_path, mask_rate=0.25), []
    embedder.encoder.register_forward_pre_hook(
        lambda _, __, inputs: read.append(inputs["input_ids"]), with_kwargs=True
    )
    torch.manual_seed(0)
    for training in (True, False):
        embedder.train(training).embed(Text([tuple("abcdefghij")] * 100))
    masked = [ids == embedder.windows.tokenizer.mask_token_id for ids in read]
    assert masked[0][:, 1:-1].float().mean() == pytest.approx(0.25, abs=0.05)
    assert not masked[0][:, [0, -1]].any() and not masked[1].any()


def test_fine_tuning_is_repeatable(tiny_encoder, tmp_path):
    first, second = (
        train(tmp_path / run, with_transformer(tiny_encoder, mask_rate=0.1))[0] for run in "ab"
    )
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)


def test_bad_settings_are_named(tiny_encoder, tmp_path):
    with pytest.raises(ConfigurationError, match="layers 0 to 4"):
        Transformer(tiny_encoder, tmp_path, layers=[5])
    with pytest.raises(ConfigurationError, match="pooling"):
        Transformer(tiny_encoder, tmp_path, pooling="max")
    with pytest.raises(UserError, match="cannot load the encoder"):
        Transformer(str(tmp_path / "absent"), tmp_path)
    shutil.copytree(tiny_encoder, tmp_path / "bare", ignore=shutil.ignore_patterns("tok*"))
    with pytest.raises(UserError, match="cannot load the encoder"):
        Transformer(str(tmp_path / "bare"), tmp_path)


@pytest.mark.parametrize("max_length", [None, 12])
def test_the_stock_transformer_embedder_fits(tmp_path, max_length):
    name = save_tiny_encoder(tmp_path / "encoder")
    stock = {"type": "pretrained_transformer_mismatched", "model_name": name}
    stock["max_length"] = max_length
    short = "".join(Conllu().render(s) for s in Conllu().read(TRAIN) if len("".join(s.words)) < 23)
    (tmp_path / "short").write_text(short)
    settings = {
        "dataset_reader.token_indexers.words": stock,
        "model.embedder.token_embedders.words": stock,
        "vocabulary": {},
        "trainer.num_epochs": 60,
        **dict.fromkeys(["train_data_path", "validation_data_path"], str(tmp_path / "short")),
    }
    train(tmp_path / "run", settings | NO_CHECKPOINTS | until(1))
    gold = list(Conllu().read(tmp_path / "short"))
    shutil.rmtree(name)
    parsed = Parser.load(tmp_path / "run/model.tar.gz").parse(sentence.words for sentence in gold)
    assert len(gold) > 3 and list(map(parse_of, parsed)) == list(map(parse_of, gold))


@pytest.mark.parametrize("name", REAL)
def test_real_encoders(tmp_path, name):
    try:
        hf_hub_download(name, "config.json")
    except OSError as error:
        pytest.skip(f"the Hugging Face Hub is out of reach: {error}")
    embedder = Transformer(name, tmp_path, layers=[-2, -1])
    words = ("Unbelievably", ",", "Çağrı", "did", "n't", "reread", "it", ".")
    with torch.no_grad():
        found, odd, long = vectors(embedder, [words, ("\u200b", "<s>", "[SEP]"), words * 40])
        expected = torch.stack([pieces.mean(0) for pieces in reference(name, words, [-2, -1])])
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-3)
    assert len(embedder.windows.of([words * 40])) > 1
    assert all(part.isfinite().all() and part.any(1).all() for part in (odd, long))
    embedder.train().embed(Text([words])).square().sum().backward()
    assert all(p.grad is not None for p in embedder.parameters() if p.requires_grad)
    reloaded = Transformer(name, tmp_path, layers=[-2, -1], from_archive=True)
    reloaded.load_state_dict(embedder.state_dict())
    torch.testing.assert_close(vectors(reloaded, [words])[0], found, atol=1e-3, rtol=1e-3)
