"""Confidence, kept annotation, several and partial files, `ire2f init` and fine-tuning."""

import json
import random
import re
from itertools import combinations, product

import pytest
import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.errors import UserError

from ire2f_allennlp import Edge, InputError, Parser, Sentence
from ire2f_allennlp.commands.main import main
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.formats.summary import is_projective
from ire2f_allennlp.modules.calibration import Calibration
from ire2f_allennlp.structures.spanning_tree import best_trees
from tests.drafts import first_draft
from tests.helpers import DEV, TASKS, TEST, TRAIN, error_of, fixture, is_tree, parse_of, row, train
from tests.test_parser import word_salad
from tests.test_raw_text import parsed_file


def test_calibration_finds_the_true_curve_and_leaves_little_evidence_alone():
    torch.manual_seed(0)
    claimed = (3 * torch.randn(20_000) + 2).sigmoid()
    right = torch.rand(20_000) < Calibration(0.6, -0.4)(claimed)
    assert Calibration.fit(claimed.tolist(), right.tolist()) == pytest.approx((0.6, -0.4), abs=0.05)
    assert Calibration.fit([0.99, 1.0], [True, True]) == pytest.approx((1, 0), abs=0.1)


def test_an_archive_has_its_calibration(parser):
    fitted = parser.model.calibration
    (calibrated,) = parser.parse(word_salad(1))
    try:
        parser.model.calibration = Calibration()
        (raw,) = Parser(parser.model, parser.reader, precision="fp32").parse(word_salad(1))
    finally:
        parser.model.calibration = fitted
    expected = fitted(torch.tensor([edge.probability for edge in raw.edges])).tolist()
    assert fitted != Calibration()
    assert [edge.probability for edge in calibrated.edges] == pytest.approx(expected, abs=1e-5)


def test_confidence_replaces_its_own_note_and_ranks_sentences(parser, tmp_path):
    sentences = word_salad(30)
    given = "".join(Conllu().render(Sentence(words)) for words in sentences)
    once = parsed_file(parser, tmp_path, given, confidence=True)
    assert parsed_file(parser, tmp_path, once, confidence=True) == once
    parses = list(parser.parse(sentences))
    chances = [edge.probability for sentence in parses for edge in sentence.edges]
    assert list(map(float, re.findall("Confidence=(.*)", once))) == pytest.approx(chances, abs=6e-4)
    parsed_file(parser, tmp_path, given, least_certain=4)
    parses.sort(key=lambda s: sum(edge.probability for edge in s.edges) / len(s.edges))
    assert [s.words for s in Conllu().read(tmp_path / "out")] == [s.words for s in parses[:4]]
    with pytest.raises(UserError, match="only those sentences"):
        parsed_file(parser, tmp_path, given, "out", least_certain=4)


@pytest.mark.parametrize("seed", range(8))
def test_the_tree_around_given_heads_is_the_best_of_all_that_have_them(seed):
    draft, context, structure = first_draft(lengths=[5])
    trees = list(filter(is_tree, product(range(6), repeat=5)))
    chance = random.Random(seed)
    given = chance.sample(list(enumerate(chance.choice(trees), 1)), 2)
    sentence = Sentence(["a"] * 5, [Edge(head, word, "_") for word, head in given])
    scores = structure.around(context, [sentence]).forbid(draft.edge_scores).detach()
    fitting = (tree for tree in trees if all(tree[word - 1] == head for word, head in given))
    best = max(fitting, key=lambda tree: draft.edge_scores[0, range(1, 6), tree].sum().item())
    assert tuple(best_trees(scores.numpy(), context.lengths.numpy())[0, 1:]) == best


@pytest.mark.parametrize("task", TASKS)
def test_keep_holds_odd_edges_and_fills_in_the_rest(parser_of, task):
    parser, gold = parser_of(task), list(parser_of(task).reader.format.read(fixture(task, "test")))
    for given, kept in zip(gold, parser.parse(gold, keep=True), strict=True):
        assert set(given.edges) <= set(kept.edges)
    odd = [Sentence(s.words, [Edge(len(s.words), 1, "novel")]) for s in gold]
    for given, kept in zip(odd, parser.parse(odd, keep=True), strict=True):
        assert given.edges[0] in kept.edges and len(kept.edges) > 1
        assert task != "tree" or is_tree([edge.head for edge in kept.edges])
    assert not any(s.edges[0].label == "novel" for s in parser.parse(odd))


def test_keep_holds_senses(parser_of):
    given = Sentence.from_words(
        ["Mei", "slept", "."], sense=["_", "doze.07", "_"], predicate=["_", "Y", "_"]
    )
    (kept,) = parser_of("srl").parse([given], keep=True)
    assert (
        kept.column("sense")[1]
        == "doze.07"
        != next(parser_of("srl").parse([given])).column("sense")[1]
    )


def test_keep_holds_heads_and_labels_that_come_alone(parser, tmp_path):
    given = (
        row(1, "The", 4) + row(2, "cat", "_", "root") + row(3, "slept", "_", "odd") + row(4, ".")
    )
    parsed_file(parser, tmp_path, given, keep=True)
    (kept,) = Conllu().read(tmp_path / "out")
    assert kept.edges[0].head == 4 and kept.edges[0].label != "_"
    assert (kept.edges[1][:3], kept.edges[2].label) == ((0, 2, "root"), "odd")
    line = json.dumps({"words": ["a", "b"], "edges": [{"head": 1, "dependent": 2, "label": "x"}]})
    assert json.loads(parsed_file(parser, tmp_path, line, keep=True))["edges"][1]["label"] == "x"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            row(1, "a", 0) + row(2, "b", "_", "root"),
            "in:2: words 1 and 2 are both given as the root",
        ),
        (row(1, "a", 2) + row(2, "b", 1), "in:1: HEAD makes a cycle"),
        (row(1, "a", 2) + row(2, "b", "_", "det"), "in:1: .* no word that could be the root"),
        (
            '{"words": ["a"], "edges": [{"head": 3, "dependent": 1}]}',
            "in:1: no edge goes from 3 to 1",
        ),
        ('{"words": ["a"], "edges": [1]}', 'in:1: "edges" must be objects'),
    ],
)
def test_annotation_that_cannot_be_completed_is_named(parser, tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        parsed_file(parser, tmp_path, given, keep=True)


def test_a_projective_model_names_crossing_edges(parser, monkeypatch):
    monkeypatch.setattr(parser._frozen.structure, "decoder", "eisner")
    crossing = Sentence(list("abcd"), [Edge(1, 3, "det"), Edge(2, 4, "det")])
    with pytest.raises(InputError, match="no crossing edges"):
        list(parser.parse([crossing], keep=True))


def test_training_takes_several_partly_annotated_files(tmp_path):
    sentences, chance = list(Conllu().read(TRAIN)), random.Random(0)
    for sentence in sentences:
        sentence.edges = [edge for edge in sentence.edges if chance.random() < 0.7]
    sentences[1].words = ["unique"] * len(sentences[1].words)
    for part in range(2):
        (tmp_path / str(part)).write_text("".join(map(Conllu().render, sentences[part::2])))
    model, metrics = train(tmp_path / "run", {"train_data_path": f"{tmp_path}/0,{tmp_path}/1"})
    assert (
        metrics["best_validation_LAS"] > 0.8 and model.vocab.get_token_index("unique", "words") > 1
    )


def test_projectivity_is_that_of_all_pairs():
    for heads in filter(is_tree, product(range(6), repeat=5)):
        edges = [Edge(head, word, "x") for word, head in enumerate(heads, 1)]
        spans = sorted(sorted(edge[:2]) for edge in edges)
        crossing = any(a < c < b < d for (a, b), (c, d) in combinations(spans, 2))
        assert is_projective(Sentence(["a"] * 5, edges)) != crossing


@pytest.mark.parametrize("task", TASKS)
def test_init_holds_out_dev_data_and_writes_a_config_that_trains(parser_of, task, tmp_path, capfd):
    table, config = parser_of(task).reader.format, tmp_path / "my.jsonnet"
    main(["init", str(fixture(task, "train")), "-o", str(config), "--lang", "en"])
    printed = capfd.readouterr().out
    whole = list(table.read(fixture(task, "train")))
    parts = [list(table.read(tmp_path / f"my-{name}.{table.key}")) for name in ("train", "dev")]
    assert sorted(map(table.render, parts[0] + parts[1])) == sorted(map(table.render, whole))
    assert f"format: {table.name}" in printed and f"  {len(parts[1])} sentences" in printed
    train(tmp_path / "run", config=Params.from_file(config, {"trainer.num_epochs": 1}))
    assert Parser.load(tmp_path / "run").splitter.language == "en"


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "parser-train.conllu").write_bytes(TRAIN.read_bytes())
    assert "exists" in error_of("ire2f", "init", TEST, cwd=tmp_path)
    assert "is an input" in error_of(
        "ire2f", "init", "parser-train.conllu", "--force", cwd=tmp_path
    )
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [TRAIN.read_bytes()]


def test_fine_tuning_starts_from_the_parent_and_learns_new_words_and_labels(
    archive, parser, tmp_path
):
    parent, new, config = tmp_path / "parent.tar.gz", tmp_path / "new", tmp_path / "c.jsonnet"
    parent.write_bytes(archive.read_bytes())
    new.write_text(
        DEV.read_text().replace("\tdet\t", "\tarticle\t").replace("\tthe\t", "\tþe\t"), "utf-8"
    )
    main(["init", str(new), str(new), "-o", str(config), "--from", str(parent)])
    params = Params.from_file(config, {"trainer.num_epochs": 40})
    start = params.duplicate()
    start.pop("evaluation")
    model = TrainModel.from_params(start, serialization_dir=str(tmp_path), local_rank=0).model
    gold = list(Conllu().read(TEST))
    untrained = Parser(model, parser.reader, precision="fp32").parse(gold)
    assert list(map(parse_of, untrained)) == list(map(parse_of, parser.parse(gold)))
    train(tmp_path / "run", config=params)
    parent.unlink()
    child = Parser.load(tmp_path / "run/model.tar.gz")
    (sentence,) = child.parse([["Mei", "read", "þe", "book", "."]])
    assert sentence.edges[2][:3] == (4, 3, "article")
    assert child.model.vocab.get_token_index("þe", "words") > 1
