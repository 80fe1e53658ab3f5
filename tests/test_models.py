"""What every registered model must do."""

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.common.params import parse_overrides
from allennlp.models import Model, load_archive

import ire2f_allennlp.plugin  # noqa: F401
from ire2f_allennlp import Parser
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.modules.draft import Edges
from tests.helpers import (
    METRICS,
    NO_CHECKPOINTS,
    ROOT,
    TASKS,
    TRAIN,
    build_trainer,
    demo_config,
    fixture,
    parse_of,
    train,
    until,
)

pytestmark = pytest.mark.usefixtures("one_thread")

NAMES = [
    name
    for name in Model.list_available()
    if Model.resolve_class_name(name)[0].__module__.startswith("ire2f_allennlp")
]
SMALL = {
    "gnn": {"label_dim": 16},
    "hord": {"rank": 16},
    "ire2f": {"width": 16},
    "jssrd": {"width": 32, "num_layers": 1, "edge_dim": 32, "label_dim": 32},
    "srd": {"hidden_size": 16, "width": 16},
}
NAMED = list(SMALL)
SMALL["ire2f_plus"] = SMALL["ire2f"]
REFINERS = list(SMALL)
ALL_INPUTS = f"""
local inputs = import '{ROOT}/training_config/lib/inputs.libsonnet';
local all = {{
  words: inputs.words(8), lemmas: inputs.lemmas(8), tags: inputs.tags('xpos', 8),
  cnn: inputs.character_cnn(8), lstm: inputs.character_bilstm(8),
}};
{{
  'dataset_reader.token_indexers': std.mapWithKey(function(_, input) input.indexer, all),
  'model.embedder.token_embedders': std.mapWithKey(function(_, input) input.embedder, all),
  'model.scorer': {{ edge_dim: 8, label_dim: 4, max_distance: 3 }},
  'model.encoder': {{ type: 'fused_bilstm', hidden_size: 8, num_layers: 2, residual: true }},
}}
"""
# The demo's step as one batch, which takes half as long as its two.
QUICK = NO_CHECKPOINTS | {
    "data_loader.batch_words": 200,
    "trainer.num_gradient_accumulation_steps": 1,
}


def test_the_public_names_are_registered():
    assert sorted(NAMES) == ["biaf", *(f"biaf_{name}" for name in NAMED)]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("name", NAMES)
def test_overfits_then_saves_and_loads(tmp_path, name, task):
    data = fixture(task, "dev")
    settings = {"model.type": name, "model.refiners": [], "train_data_path": str(data)}
    settings["trainer.num_epochs"] = 200 if task == "sdp" else 100
    if name != "biaf":
        settings["model.refiner"] = SMALL[name.removeprefix("biaf_")]
    model, metrics = train(tmp_path, settings | QUICK | until(1), task=task)
    assert metrics[f"best_validation_{METRICS[task]}"] == 1
    loaded = load_archive(tmp_path / "model.tar.gz")
    torch.testing.assert_close(loaded.model.state_dict(), model.state_dict(), rtol=0, atol=0)
    gold = list(loaded.dataset_reader.format.read(data))
    parsed = Parser(loaded.model, loaded.dataset_reader).parse(s.words for s in gold)
    assert list(map(parse_of, parsed)) == list(map(parse_of, gold))


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("names", [*zip(REFINERS), REFINERS, REFINERS[::-1]], ids="+".join)
def test_refiners_change_edges_whatever_the_batch(tmp_path, names, task):
    refiners = [{"type": name} | SMALL[name] for name in names]
    settings = {"model.refiners": refiners, "trainer.num_epochs": 8, "validation_data_path": None}
    train(tmp_path, QUICK | settings, task=task)
    parser = Parser.load(tmp_path, precision="fp32")
    # Backwards, so that the model is unsure.
    sentences = [
        s.words[::step]
        for s in parser.reader.format.read(fixture(task, "train"))
        for step in (1, -1)
    ]
    together = list(parser.parse_iterations(sentences))
    assert any([e[:2] for e in p[0].edges] != [e[:2] for e in p[-1].edges] for p in together)
    parser.batch_size = 1
    for alone, (*_, batched) in zip(parser.parse(sentences[:30]), together, strict=False):
        assert parse_of(alone) == parse_of(batched)
        assert [e.probability for e in alone.edges] == pytest.approx(
            [e.probability for e in batched.edges], abs=1e-3
        )


@pytest.mark.parametrize(
    ("structure", "epochs"),
    [
        ({"type": "single_tree"}, 40),
        ({"decoder": "eisner"}, 25),
        ({"type": "tree_crf", "order": 1}, 25),
        ({"type": "tree_crf", "sibling_dim": 8}, 25),
    ],
    ids=str,
)
def test_each_tree_structure_learns_with_a_refiner(tmp_path, structure, epochs):
    settings = {"model.structure": structure, "trainer.num_epochs": epochs}
    _, metrics = train(tmp_path, settings | QUICK | until(0.901))
    assert metrics["best_validation_LAS"] > 0.9


def test_hord_alone_carries_the_loss_of_its_input(tmp_path):
    refiners = [{"type": name} for name in ("ire2f", "hord", "ire2f")]
    trainer = build_trainer(tmp_path, demo_config({"model.refiners": refiners}))
    context = trainer.model._encode(next(iter(trainer._validation_data_loader))["batch"])
    assert [int(d.supervised) for d in trainer.model._drafts(context)] == [1, 1, 0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("name", NAMES)
def test_every_parameter_gets_a_gradient(tmp_path, name, task):
    settings = {"model.type": name, "model.refiners": [], "trainer.num_epochs": 1}
    tag = {"tree": "upos", "sdp": "frame", "srl": "predicate"}[task]
    settings |= {"dataset_reader.tags": [tag], "model.taggers": {tag: {}}}
    trainer = build_trainer(tmp_path, demo_config(parse_overrides(ALL_INPUTS) | settings, task))
    trainer.train()
    trainer.model.zero_grad()
    trainer.model.train()(**next(iter(trainer._validation_data_loader)))["loss"].backward()
    parameters = {k: p for k, p in trainer.model.named_parameters() if p.requires_grad}
    assert [k for k, p in parameters.items() if p.grad is None or not p.grad.any()] == []
    assert any(k.startswith("refiners") for k in parameters) == (name != "biaf")


def test_the_loss_is_summed_over_iterations(parser):
    model, sentences = parser.model.eval(), list(Conllu().read(TRAIN))[:3]
    batch = parser.reader.builder.build(sentences, model.vocab, gold=True)
    context = model._encode(batch)
    drafts = list(model._drafts(context))
    assert len(drafts) == 1 + model.refiners[0].iterations
    total = 0
    for row, sentence in enumerate(sentences):
        for head, word, label, _ in sentence.edges:
            edge = Edges.between(torch.tensor([row]), word, head, context.mask.size(1))
            label_id = model.structure.labels.index(label)
            for draft in drafts:
                total -= draft.edge_scores[row, word].log_softmax(0)[head]
                total -= draft.score_labels(edge)[0].log_softmax(0)[label_id]
            for column, tagger in model.taggers.items():
                tag_id = list(tagger.tags).index(sentence.column(column)[word - 1])
                total -= tagger.output(context.encoded[row])[word].log_softmax(0)[tag_id]
    words = sum(len(sentence.words) for sentence in sentences)
    torch.testing.assert_close(model(batch)["loss"], total / words)


def test_stock_components_fit(tmp_path):
    characters = {
        "type": "character_encoding",
        "embedding": {"embedding_dim": 8, "vocab_namespace": "token_characters"},
        "encoder": {"type": "cnn", "embedding_dim": 8, "num_filters": 8, "ngram_filter_sizes": [2]},
    }
    stock = {
        "dataset_reader.token_indexers": {
            "words": {"type": "single_id"},
            "characters": {"type": "characters", "min_padding_length": 2},
        },
        "vocabulary": {},
        "model.embedder.token_embedders": {
            "words": {"type": "embedding", "embedding_dim": 16},
            "characters": characters,
        },
        "model.encoder": {"type": "lstm", "hidden_size": 16, "bidirectional": True},
        "data_loader": {"batch_size": 8, "shuffle": True},
        "validation_data_loader": {"batch_size": 8},
        "trainer": {"optimizer": {"type": "adam", "lr": 0.02}, "num_epochs": 12},
    }
    _, metrics = train(tmp_path, stock)
    assert metrics["best_validation_LAS"] > 0.8
    (sentence,) = Parser.load(tmp_path).parse([["The", "cat", "slept", "."]])
    assert sentence.edges[0][:3] == (2, 1, "det")


@pytest.mark.parametrize(
    "key", ["model.dropuot", "model.scorer.edge_dims", "model.refiners.0.iters", "trainer.epochs"]
)
def test_an_unknown_key_is_an_error(tmp_path, key):
    with pytest.raises(ConfigurationError, match=key.split(".")[-1]):
        build_trainer(tmp_path, demo_config({key: 1}))


def test_averaged_drafts_weigh_as_one_beside_the_taggers(tmp_path):
    trainer = build_trainer(tmp_path, demo_config({"trainer.cuda_device": -1}))
    model, batch = trainer.model.eval(), next(iter(trainer.data_loader.loader))["batch"]

    def loss(average, tagger_weight):
        model.average_drafts = average
        for tagger in model.taggers.values():
            tagger.weight = tagger_weight
        return model(batch)["loss"].item()

    tags = loss(False, 1) - loss(False, 0)
    assert tags > 1 and loss(True, 1) == pytest.approx(loss(False, 0) / 3 + tags)
