import json
import re

import pytest

from ire2f_allennlp import Edge, Sentence
from ire2f_allennlp.commands.main import main
from ire2f_allennlp.scoring.graph import GraphScorer
from ire2f_allennlp.scoring.roles import RoleScorer
from tests.helpers import DATA, needs_data


def scored_pair(ending, capsys):
    """Our figures for the shared pair of files, and what the official scorer printed."""
    main(["score", *(f"{DATA}/scoring/{side}.{ending}" for side in ("gold", "system")), "--json"])
    return json.loads(capsys.readouterr().out), (
        DATA / f"scoring/expected.{ending}.txt"
    ).read_text()


@needs_data
def test_graph_figures_equal_the_official_ones(capsys):
    ours, official = scored_pair("sdp", capsys)
    for tops, section in zip(["", "_without_tops"], official.split("\n## ")[1:], strict=True):
        figures = re.findall(r"^([LUPF][PRFM]): (.*)", section, re.MULTILINE)
        assert len(figures) == 14
        for name, value in figures:
            assert f"{ours[name + tops * (name[0] in 'LU')]:.6f}" == value, name
        edges = ["gold_labelled", "system_labelled", "correct_labelled", "correct_unlabelled"]
        verbs = ["gold_predications", "system_predications", "gold_frames", "system_frames"]
        counts = [ours["counts"][name] for name in [name + tops for name in edges] + verbs]
        assert counts == list(map(int, re.findall(r"Number of .*: (\d+)", section)))


@needs_data
def test_role_figures_equal_the_official_ones(capsys):
    ours, official = scored_pair("conll09", capsys)
    official = " ".join(official.split())
    for line in [
        "Labeled precision: ({correct_arguments} + {correct_senses}) "
        "/ ({system_arguments} + {system_senses}) * 100 = {semantic_P:.2%}",
        "Labeled recall: ({correct_arguments} + {correct_senses}) "
        "/ ({gold_arguments} + {gold_senses}) * 100 = {semantic_R:.2%}",
        "Labeled F1: {semantic_F1:.2%}",
        "Unlabeled precision: ({correct_unlabelled_arguments} + {correct_predicates}) "
        "/ ({system_unlabelled_arguments} + {system_predicates})",
        "Unlabeled F1: {unlabelled_semantic_F1:.2%}",
        "Proposition precision: {correct_propositions} / {system_propositions}",
        "Proposition recall: {correct_propositions} / {gold_propositions}",
        "Exact semantic match: {exact_sentences} / {sentences} * 100 = {exact_match:.2%}",
    ]:
        assert line.format(**ours, **ours["counts"]).replace("%", "") + " " in official


def propositions(senses, *edges):
    return Sentence(list("abcd"), [Edge(*edge) for edge in edges], {"sense": senses.split()})


def test_missed_and_spurious_predicates_cost_their_sense_and_arguments():
    gold = propositions("go.01 see.01 _ _", (1, 3, "A0"), (2, 3, "A0"), (2, 4, "A1"))
    system = propositions("goe.1 _ _ do.01", (1, 3, "A0"), (1, 3, "A1"), (4, 3, "A0"), (4, 4, "A1"))
    scorer = RoleScorer()
    scorer.add(gold, system)
    metrics = scorer.metrics()
    assert (metrics["semantic_P"], metrics["semantic_R"]) == ((1 + 1) / (4 + 2), (1 + 1) / (3 + 2))
    assert (metrics["predicate_F1"], metrics["sense_F1"], metrics["argument_P"]) == (0.5, 0.5, 0.25)
    assert scorer.counts["correct_unlabelled_arguments"] == 1
    assert metrics["roleset_accuracy"] == metrics["proposition_F1"] == metrics["exact_match"] == 0


@pytest.mark.parametrize(
    ("gold", "system", "same"),
    [("a.01", "b.1", 1), ("a.01", "a.02", 0), ("u.s.01", "a.s.01", 0), ("v-w1f1", "v-w2f1", 0)],
)
def test_senses_compare_as_officially_and_a_wrong_one_spares_the_arguments(gold, system, same):
    scorer = RoleScorer()
    scorer.add(*(propositions(f"{sense} _ _ _", (1, 2, "A0")) for sense in (gold, system)))
    assert (scorer.counts["correct_senses"], scorer.counts["correct_arguments"]) == (same, 1)


def test_missed_and_spurious_verbs_cost_their_frames():
    columns = {"xpos": ["VB", "VBD", "VBZ", "NN"], "frame": list("wxyz")}
    gold = Sentence(list("abcd"), [Edge(0, 1, "TOP"), Edge(1, 4, "A"), Edge(2, 4, "A")], columns)
    system = Sentence(list("abcd"), [Edge(1, 4, "A"), Edge(3, 4, "A"), Edge(4, 1, "B")], columns)
    scorer = GraphScorer()
    scorer.add(gold, system)
    metrics = scorer.metrics()
    assert (metrics["FP"], metrics["FR"]) == (0.5, 0.5)
    assert (metrics["LR"], metrics["LR_without_tops"]) == (1 / 3, 1 / 2)
    scorer.add(Sentence(["a"]), Sentence(["a"]))
    assert scorer.metrics()["LM"] == 0.5
