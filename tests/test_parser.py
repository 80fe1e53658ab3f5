import copy
import random
from itertools import islice, repeat

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.predictors import Predictor

from ire2f_allennlp import InputError, Parser
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.inference import parser as parser_module
from tests.helpers import CASES, TASKS, TEST, TRAIN, is_tree, parse_of

WORDS = ["The", "cat", "read", "a", "book", "."]
HEADS = [2, 3, 0, 5, 3, 3]


def word_salad(count):
    """Sentences on which the model is unsure, so that any difference in its scores shows."""
    chance = random.Random(0)
    words = [word for sentence in Conllu().read(TRAIN) for word in sentence.words] + ["Zürich"]
    return [chance.choices(words, k=chance.randint(1, 30)) for _ in range(count)]


def test_parse_gives_words_edges_and_tags(parser):
    empty, sentence = parser.parse([[], WORDS])
    assert (empty.words, empty.edges, sentence.words) == ([], [], WORDS)
    assert [(edge.head, edge.dependent) for edge in sentence.edges] == [
        (head, word) for word, head in enumerate(HEADS, 1)
    ]
    assert sentence.edges[2].label == "root" and 0.5 < sentence.edges[2].probability <= 1
    assert sentence.column("upos")[:3] == ["DET", "NOUN", "VERB"]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("batch_size", [1, 7])
def test_batch_size_and_order_do_not_change_the_parse(parser_of, task, batch_size, monkeypatch):
    parser, sentences = parser_of(task), word_salad(100)
    expected = list(map(parse_of, parser.parse(sentences)))
    monkeypatch.setattr(parser_module, "WINDOW_WORDS", 500)
    other = Parser(parser.model, parser.reader, precision="fp32", batch_size=batch_size, threads=3)
    assert list(map(parse_of, other.parse(sentences[::-1]))) == expected[::-1]


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_any_weights_give_a_tree_with_the_root_label_on_the_root(parser, precision):
    torch.manual_seed(0)
    model = copy.deepcopy(parser.model)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter)
    for sentence in Parser(model, parser.reader, precision=precision).parse(word_salad(100)):
        assert is_tree([edge.head for edge in sentence.edges])
        assert all((edge.head == 0) == (edge.label == "root") for edge in sentence.edges)


@pytest.mark.parametrize("name", ["odd-words", "long-first", "windows", "cycle"])
def test_hard_cases_get_whole_trees(parser, name):
    inputs = list(Conllu().read(CASES / f"{name}.conllu", annotated=False))
    for given, parsed in zip(inputs, parser.parse(inputs), strict=True):
        assert parsed.words == given.words and not given.edges
        assert len(parsed.edges) == len(given.words) and is_tree([e.head for e in parsed.edges])


def test_gold_columns_change_no_prediction_and_given_tags_are_kept(parser):
    gold = list(Conllu().read(TEST))
    gold[0].columns["upos"] = ["X", "_", *gold[0].column("upos")[2:]]
    full, bare = list(parser.parse(gold)), list(parser.parse(s.words for s in gold))
    assert [s.edges for s in full] == [s.edges for s in bare]
    assert full[0].column("upos")[:2] == ["X", bare[0].column("upos")[1]]


def test_endless_input_streams(parser):
    threads = torch.get_num_threads()
    assert [s.words for s in islice(parser.parse(repeat(WORDS)), 2)] == [WORDS, WORDS]
    assert torch.get_num_threads() == threads


def test_bad_arguments_are_named(parser):
    with pytest.raises(InputError, match="must be a list"):
        list(parser.parse(WORDS))
    with pytest.raises(InputError, match="at most 4000 words"):
        list(parser.parse([["a"] * 4001]))
    for name, value in [("precision", "fp8"), ("device", "abacus"), ("device", "cuda:99")]:
        with pytest.raises(ConfigurationError, match=value):
            Parser(parser.model, parser.reader, **{name: value})


def test_the_predictor_takes_text_words_and_instances(archive):
    predictor = Predictor.from_path(archive)
    from_text = predictor.predict_json({"id": 7, "sentence": "The cat read\ta book."})
    assert (from_text["id"], from_text["words"]) == (7, WORDS)
    assert [edge["head"] for edge in from_text["edges"]] == HEADS
    assert predictor.predict_batch_json([{"words": WORDS}])[0]["edges"] == from_text["edges"]
    instance = next(predictor._dataset_reader.read(TEST))
    assert len(predictor.predict_instance(instance)["edges"]) == len(instance["batch"])
