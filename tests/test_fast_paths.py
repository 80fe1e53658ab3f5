"""What makes prediction fast must not change what it predicts."""

import json
from itertools import pairwise

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.predictors import Predictor
from torch import nn

from ire2f_allennlp import Parser
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.inference.int8 import Int8Linear, Int8Lstm
from ire2f_allennlp.inference.packed import PackedLinear, PackedLstm, can_pack
from ire2f_allennlp.modules.biaffine import LabelBiaffine
from ire2f_allennlp.modules.draft import Edges, remembering
from ire2f_allennlp.refiners.ire2f import Ire2f
from ire2f_allennlp.refiners.ire2f_plus import Ire2fPlus
from ire2f_allennlp.structures.graph import Graph
from ire2f_allennlp.structures.tree import Tree
from tests.drafts import LABELS, WIDTH, first_draft, randomized
from tests.helpers import TASKS, TEST, error_of, fixture, parse_of, run, train
from tests.test_parser import word_salad

STAND_INS = {
    torch.float32: (PackedLinear, PackedLstm, 1e-5),
    torch.bfloat16: (PackedLinear, PackedLstm, 0.03),
    torch.int8: (lambda layer, _: Int8Linear(layer), lambda layer, _: Int8Lstm(layer), 0.03),
}


@pytest.mark.parametrize("dtype", STAND_INS)
@pytest.mark.parametrize("shape", [(1, 1), (7, 3), (31, 40)])
@torch.no_grad()
def test_frozen_layers_equal_torchs(dtype, shape):
    if dtype != torch.int8 and not can_pack(dtype):
        pytest.skip("this CPU has no such oneDNN kernels")
    torch.manual_seed(0)
    as_linear, as_lstm, tolerance = STAND_INS[dtype]
    inputs, lstm = torch.randn(*shape, 50), nn.LSTM(50, 20)
    for layer in nn.Linear(50, 9), nn.Linear(50, 9, bias=False):
        layer.weight[3] = 0  # an output with no scale
        found = as_linear(layer, dtype)(inputs).float()
        torch.testing.assert_close(found, layer(inputs), atol=tolerance, rtol=0)
    found = as_lstm(lstm, dtype)(inputs)[0].float()
    torch.testing.assert_close(found, lstm(inputs)[0], atol=tolerance, rtol=0)


@pytest.mark.parametrize("task", TASKS)
def test_each_precision_parses_as_the_model_itself_does(parser_of, task):
    model, reader = parser_of(task).model, parser_of(task).reader
    inputs = list(map(model.without_targets, reader.format.read(fixture(task, "test"))))
    with torch.no_grad():
        parses = model.eval().parse(reader.builder.build(inputs, model.vocab, gold=False))
    expected = {(row, *edge) for row, (s,) in enumerate(parses) for edge in parse_of(s)}
    for precision, share in {"fp32": 0, "bf16": 0.04, "int8": 0.04}.items():
        parsed = Parser(model, reader, precision=precision, device="cpu").parse(inputs)
        found = {(row, *edge) for row, s in enumerate(parsed) for edge in parse_of(s)}
        assert len(found ^ expected) <= share * len(expected)
    assert {weights.dtype for weights in model.parameters()} == {torch.float32}


def test_int8_through_each_command(archive, parser):
    gold = list(Conllu().read(TEST))
    exact, rounded = parser.parse(gold), Parser.load(archive, precision="int8").parse(gold)
    assert [s.edges for s in exact] != [s.edges for s in rounded]  # in their probabilities
    piped = run("ire2f", "parse", "-m", archive, "--precision", "int8", TEST).stdout
    options = "--use-dataset-reader", "--predictor-args", '{"precision": "int8"}'
    assert run("allennlp", "predict", archive, TEST, *options).stdout == piped
    done = run("allennlp", "evaluate", archive, TEST, "-o", '{"evaluation.precision": "int8"}')
    assert json.loads(done.stdout)["LAS"] > 0.8


def test_training_refuses_int8(tmp_path):
    with pytest.raises(ConfigurationError, match="not 'int8'"):
        train(tmp_path, {"trainer.precision": "int8"})


def test_labels_scored_in_parts_equal_those_scored_at_once():
    torch.manual_seed(0)
    score = randomized(LabelBiaffine(3, 4, diagonal=False))(*torch.randn(2, 30, 10, 3))
    for count in (0, 1, 700):
        edges = Edges(torch.randperm(3000)[:count], nodes=10)
        with torch.no_grad():
            in_parts = score(edges)
        torch.testing.assert_close(in_parts, score(edges))


def test_remembered_scores_are_not_computed_again_and_keep_their_gradient():
    table, asked = torch.randn(50, 2, requires_grad=True), []
    score = remembering(lambda edges: asked.append(edges.cells.tolist()) or table[edges.cells])
    with torch.no_grad():
        score(Edges(torch.tensor([3, 9]), 5))
    for cells in [3, 9, 20], [49, 9, 0, 20], [3]:
        scores = score(Edges(torch.tensor(cells), 5))
        assert torch.equal(scores, table[cells])
        (gradient,) = torch.autograd.grad(scores.sum(), table, retain_graph=True)
        assert gradient[:, 0].nonzero().flatten().tolist() == sorted(cells)
    assert asked == [[3, 9], [3, 9, 20], [49, 0]]


@pytest.mark.parametrize("structure_class", [Tree, Graph])
@pytest.mark.parametrize("refiner_class", [Ire2f, Ire2fPlus])
@torch.no_grad()
def test_early_exit_gives_each_sentence_the_draft_at_which_it_settled(
    refiner_class, structure_class
):
    first, context, structure = first_draft(structure_class, [1, 2, 3, 4, 5, 6] * 8)
    refiner = randomized(refiner_class(WIDTH, LABELS, 5, 4, candidates=9, min_probability=0))
    for weights in refiner.edges.parameters():
        weights *= 0.1  # so that some settle at each iteration
    drafts = [first, *refiner(first, context, structure)]
    refiner.early_exit = True
    early = list(refiner(first, context, structure))
    edges, ends = Edges.where(context.allowed), []
    for row in range(len(context.mask)):
        for end, (last, draft) in enumerate(pairwise(drafts), 1):
            later = draft.edge_scores + (5 - end) * (draft.edge_scores - last.edge_scores)
            likely = [structure.probabilities(s, context) > 0.5 for s in (draft.edge_scores, later)]
            if torch.equal(likely[0][row], likely[1][row]):
                break
        ends.append(end)
        own = edges.sentences == row
        for iteration, found in enumerate(early, 1):
            expected = drafts[min(iteration, end)]
            torch.testing.assert_close(found.edge_scores[row], expected.edge_scores[row])
            labels = found.score_labels(edges)[own], expected.score_labels(edges)[own]
            torch.testing.assert_close(*labels, atol=1e-4, rtol=1e-4)
        torch.testing.assert_close(early[-1].heads[row], drafts[end].heads[row])
    assert len(early) == 5 and len(set(ends)) >= 3


def test_early_exit_is_the_default_for_trees_and_never_in_training(parser_of):
    assert [parser_of(t).model.refiners[0].early_exit for t in TASKS] == [True, False, False]
    model, reader = parser_of("tree").model, parser_of("tree").reader
    sentences = word_salad(40)
    with_exit, without = (
        list(Parser(model, reader, precision="fp32", early_exit=choice).parse_iterations(sentences))
        for choice in (None, False)
    )
    settled = [[a.edges == b.edges for _, a, b in side] for side in (with_exit, without)]
    assert sum(settled[0]) > sum(settled[1]) + 5
    draft, context, structure = first_draft()
    refiner = randomized(Ire2f(WIDTH, LABELS, 3, early_exit=True)).train()
    refiner.edges.query.zeroed()  # so that all settle at once
    assert len(set(map(id, list(refiner(draft, context, structure))))) == 3


@pytest.mark.parametrize("task", TASKS)
def test_fewer_iterations_give_that_iterations_parse(parser_of, task):
    parser, sentences = parser_of(task), word_salad(60)
    every = list(parser.parse_iterations(sentences))
    assert any(parse_of(parses[0]) != parse_of(parses[2]) for parses in every)
    for iterations in range(3):
        fewer = Parser(parser.model, parser.reader, precision="fp32", iterations=iterations)
        assert list(fewer.parse(sentences)) == [parses[iterations] for parses in every]
    changes = parser.parse_iterations(sentences, changes_only=True)
    for shared, own in zip(changes, every, strict=True):
        assert [(parse_of(s), s.columns) for s in shared] == [(parse_of(s), s.columns) for s in own]
        assert (shared[0] is shared[1]) == (parse_of(own[0]) == parse_of(own[1]))


def test_more_iterations_need_shared_weights(archive, parser, tmp_path):
    (parses,) = Parser.load(archive, iterations=4).parse_iterations([["Mei", "slept"]])
    assert len(parses) == 5 and parser.model.refiners[0].iterations == 2
    model, _ = train(tmp_path, {"model.refiners": [{"type": "gnn"}], "trainer.num_epochs": 1})
    with pytest.raises(ConfigurationError, match="weights for 2 iterations, not 3"):
        Parser(model, parser.reader, iterations=3)
    assert "0 or more" in error_of("ire2f", "parse", "-m", archive, "--iterations", -1, TEST)


def test_the_commands_set_the_iterations(archive, parser, tmp_path):
    sentences = word_salad(60)
    base = [parses[0] for parses in parser.parse_iterations(sentences)]
    (tmp_path / "in").write_text("".join(map(Conllu().render, parser.parse(sentences))))
    options = "--precision", "fp32", "--iterations", 0, "--no-early-exit"
    done = run("ire2f", "parse", "-m", archive, *options, tmp_path / "in")
    assert done.stdout == "".join(map(Conllu().render, base)) != (tmp_path / "in").read_text()
    predictor = Predictor.from_path(archive, precision="fp32", iterations=0)
    outputs = predictor.predict_batch_json([{"words": words} for words in sentences])
    heads = [[edge["head"] for edge in output["edges"]] for output in outputs]
    assert heads == [[edge.head for edge in sentence.edges] for sentence in base]


def test_evaluate_spares_a_gold_file_named_as_its_partial_output(archive, tmp_path):
    (tmp_path / "out.partial").write_bytes(TEST.read_bytes())
    command = "allennlp", "evaluate", archive, "out.partial", "--predictions-output-file", "out"
    assert "would overwrite the input" in error_of(*command, cwd=tmp_path)
    assert (tmp_path / "out.partial").read_bytes() == TEST.read_bytes()
