"""Each task, from its files through a trained model and back."""

import json

import pytest
from allennlp.common import Params
from allennlp.predictors import Predictor

from ire2f_allennlp import InputError, Parser, Sentence
from ire2f_allennlp.commands.main import main
from ire2f_allennlp.inference.files import parse_files
from tests.helpers import CASES, METRICS, ROOT, TASKS, error_of, fixture, parse_of, run, train
from tests.test_parser import word_salad

# Where each format's gold columns start, and others before them that a forms-only model ignores.
GOLD_COLUMNS = {"tree": slice(2, 8), "sdp": slice(4, None), "srl": slice(2, None)}


def rewrite(source, target, change):
    """Copy a file, with `change` applied to the cells of each word."""
    rows = (line.split("\t") for line in source.read_text().split("\n"))
    target.write_text("\n".join("\t".join(change(r) if r[0].isdigit() else r) for r in rows))
    return target


def parsed(parser, path, folder):
    """The sentences that come back from writing a parse and reading it."""
    parse_files(parser, [path], folder / "out")
    return list(parser.reader.format.read(folder / "out"))


def answers(sentences):
    return [(parse_of(s), list(s.column("frame")), list(s.column("sense"))) for s in sentences]


@pytest.mark.parametrize("task", TASKS)
def test_gold_columns_change_no_prediction(parser_of, tmp_path, task):
    def blank(cells):
        cells[GOLD_COLUMNS[task]] = "_" * len(cells[GOLD_COLUMNS[task]])
        return cells

    parser, gold = parser_of(task), fixture(task, "test")
    expected = answers(parsed(parser, gold, tmp_path))
    assert any(edges for edges, *_ in expected)
    assert answers(parsed(parser, rewrite(gold, tmp_path / "in", blank), tmp_path)) == expected
    shortest = {"tree": 10, "sdp": 4, "srl": 13}[task]
    cut = rewrite(gold, tmp_path / "in", lambda cells: cells[:shortest])
    assert answers(parsed(parser, cut, tmp_path)) == expected

    misleading = list(parser.reader.format.read(gold))
    for sentence in misleading if task != "tree" else ():
        wrong = ["Y"] * len(sentence.words)
        answer = {"sdp": "frame", "srl": "sense"}[task]
        sentence.columns = {**sentence.columns, "predicate": wrong, answer: wrong}
    assert answers(parser.parse(misleading)) == expected


@pytest.mark.parametrize("task", ["sdp", "srl"])
def test_what_is_written_reads_back_whatever_the_words(parser_of, tmp_path, task):
    parser = parser_of(task)
    sentences = list(parser.parse([*word_salad(100), ["_"], ["-", "."], ["walked"] * 900]))
    (tmp_path / "out").write_text("".join(map(parser.reader.format.render, sentences)))
    assert answers(parser.reader.format.read(tmp_path / "out")) == answers(sentences)


@pytest.mark.parametrize(
    ("task", "name"), [("sdp", "no-edges.sdp"), ("srl", "no-predicate.conll09")]
)
def test_hard_cases_are_parsed_and_scored(parser_of, tmp_path, capsys, task, name):
    assert len(parsed(parser_of(task), CASES / name, tmp_path)) == 2
    main(["score", str(CASES / name), str(CASES / name), "--json"])
    metrics = json.loads(capsys.readouterr().out)
    assert (metrics[METRICS[task]], metrics["counts"]["sentences"]) == (1, 2)


@pytest.mark.parametrize("task", ["sdp", "srl"])
def test_evaluate_agrees_with_the_score_of_predict(archive_of, tmp_path, task):
    archive, gold, out = archive_of(task), fixture(task, "test"), tmp_path / "out"
    evaluated = json.loads(run("allennlp", "evaluate", archive, gold).stdout)
    run("allennlp", "predict", archive, gold, "--use-dataset-reader", "--output-file", out)
    scored = json.loads(run("ire2f", "score", "-", out, "--json", stdin=gold.read_bytes()).stdout)
    assert (
        scored.pop("counts") and scored.items() <= evaluated.items() and scored[METRICS[task]] > 0.8
    )
    message = error_of("ire2f", "parse", "-m", archive, fixture("tree", "test"))
    assert "CoNLL-U" in message and {"sdp": "SDP", "srl": "CoNLL-2009"}[task] in message


def test_a_graph_has_tops_frames_and_words_with_no_head_or_many(archive_of):
    result = Predictor.from_path(archive_of("sdp")).predict("The old cat slept.")
    edges = [(edge["head"], edge["dependent"], edge["label"]) for edge in result["edges"]]
    assert edges == [(1, 3, "BV"), (2, 3, "ARG1"), (4, 3, "ARG1"), (0, 4, "TOP")]
    assert result["frame"] == ["q:i-h", "a:e-p", "n:x", "v:e-i", "_"]


def test_rolesets_and_joined_roles_come_from_forms_alone(parser_of):
    came, laughed = parser_of("srl").parse(["Mei came.", "He laughed today."])
    assert (came.column("predicate"), came.column("sense")) == (
        ["_", "Y", "_"],
        ["_", "come.03", "_"],
    )
    assert parse_of(laughed) == [(2, 1, "A0"), (2, 1, "A1"), (2, 3, "AM-TMP")]


def test_given_predicates_are_the_only_ones(tmp_path):
    library = ROOT / "training_config"
    (tmp_path / "given.jsonnet").write_text(
        f"(import '{library}/srl/demo.jsonnet')"
        f" + (import '{library}/lib/tasks.libsonnet').predicates_given"
    )
    paths = {"train_data_path": str(fixture("srl", "train"))}
    paths |= {"validation_data_path": str(fixture("srl", "dev"))}
    config = Params.from_file(
        tmp_path / "given.jsonnet", paths | {"model.structure.sense_source": "lemma"}
    )
    _, metrics = train(tmp_path / "run", config=config)
    assert metrics["validation_predicate_F1"] == 1 and metrics["validation_semantic_F1"] > 0.8

    parser = Parser.load(tmp_path / "run")
    words, lemmas = ["Mei", "came", "and", "sang", "."], ["Mei", "come", "and", "sing", "."]
    some, none = parser.parse(
        Sentence.from_words(words, lemma=lemmas, predicate=list(marks))
        for marks in ("___Y_", "_____")
    )
    assert some.column("sense") == ["_", "_", "_", "sing.01", "_"]
    assert {edge.head for edge in some.edges} <= {4} and not none.edges
    with pytest.raises(InputError, match='needs the column "predicate"'):
        list(parser.parse([words]))


def test_roles_of_a_predicate_to_itself_are_learnt(tmp_path):
    (tmp_path / "data").write_text(10 * (CASES.joinpath("no-predicate.conll09").read_text() + "\n"))
    data = dict.fromkeys(["train_data_path", "validation_data_path"], str(tmp_path / "data"))
    assert train(tmp_path / "run", data, task="srl")[1]["validation_exact_match"] == 1
