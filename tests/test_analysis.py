"""Scores by iteration, the paired test, breakdowns and the plot."""

import json
import random
from itertools import product

import numpy as np
import pytest
from allennlp.commands.evaluate import evaluate_from_archive

from ire2f_allennlp.commands.main import main
from ire2f_allennlp.formats.registry import read_any_gold
from ire2f_allennlp.scoring.significance import compare
from tests.helpers import METRICS, TASKS, error_of, fixture, row, train


def score(capsys, *arguments):
    main(["score", *map(str, arguments)])
    printed = capsys.readouterr().out
    return json.loads(printed) if "--json" in arguments else printed


def damaged(task, path, rate):
    file_format, sentences = read_any_gold(fixture(task, "train"))
    chance = random.Random(0).random
    with path.open("w") as file:
        for sentence in sentences:
            edges = [e._replace(label="x") if chance() < rate else e for e in sentence.edges]
            sentence.edges = [e for e in edges if task == "tree" or chance() > rate]
            file.write(file_format.render(sentence))
    return path


def f1(counts):
    return sum(top for top, _ in counts) / sum(bottom for _, bottom in counts)


def test_the_p_value_is_that_of_all_swaps():
    first = [(8, 10), (6, 8), (4, 5), (10, 10), (2, 6), (2, 6), (6, 6), (4, 9), (8, 8), (0, 2)]
    second = [(6, 10), (6, 9), (2, 4), (6, 10), (4, 6), (4, 6), (4, 6), (2, 8), (8, 8), (0, 1)]
    gains = []
    for swaps in product([1, -1], repeat=len(first)):
        pairs = (pair[::swap] for *pair, swap in zip(first, second, swaps, strict=True))
        gains.append(np.subtract(*map(f1, zip(*pairs, strict=True))))
    found = compare(first, second)
    assert found.difference == pytest.approx(gains[0])
    assert found.p_value == pytest.approx(np.mean(np.abs(gains) >= gains[0] - 1e-9), abs=0.015)
    assert compare(first, first) == (0, (0, 0), 1)


def test_the_interval_is_that_of_the_normal_approximation():
    correct = np.random.default_rng(1).binomial(10, [[0.8], [0.78]], (2, 3000))
    gains = (correct[0] - correct[1]) / 10
    margin = 1.96 * gains.std() / len(gains) ** 0.5
    found = compare(*([(2 * count, 20) for count in side] for side in correct))
    assert found.interval == pytest.approx(gains.mean() + np.array([-margin, margin]), abs=3e-4)


@pytest.mark.parametrize("task", TASKS)
def test_comparisons_and_breakdowns_add_up_to_the_official_metric(tmp_path, capsys, task):
    good, bad = (damaged(task, tmp_path / str(rate), rate) for rate in (0.05, 0.3))
    groupings = ["--by=label", "--by=sentence-length", "--by=edge-length"]
    result = score(capsys, fixture(task, "train"), good, "--against", bad, "--json", *groupings)
    metric, test = METRICS[task], result["significance"]
    assert test["metric"] == metric and test["p_value"] < 0.001
    assert test["difference"] == pytest.approx(result[metric] - result["against"][metric])
    assert 0 < test["interval"][0] < test["difference"] < test["interval"][1]
    for side, key in product(
        [result, result["against"]], ["label", "sentence_length", "edge_length"]
    ):
        rows = side[f"by_{key}"].values()
        counts = [(2 * row["correct"], row["gold"] + row["system"]) for row in rows]
        assert f1(counts) == pytest.approx(side[metric])


def test_breakdowns_of_a_worked_example(tmp_path, capsys):
    def write(name, *edges):
        lines = [row(word, "w", *edge) for word, edge in enumerate(edges, 1)]
        long = [row(word, "w", word - 1, "dep") for word in range(1, 12)]
        (tmp_path / name).write_text("".join([*lines, "\n", *long]))
        return tmp_path / name

    gold = write("gold", (2, "nsubj"), (0, "root"), (2, "obj"), (2, "obl:tmod"))
    system = write("system", (2, "obj"), (0, "root"), (2, "obj"), (3, "obl"))
    groupings = ["--by=label", "--by=sentence-length", "--by=edge-length"]
    tables = score(capsys, gold, system, *groupings).split("\n\n")[1:]
    assert [[" ".join(line.split()) for line in table.splitlines()[1:]] for table in tables] == [
        [
            "dep 11 11 100.00 100.00 100.00",
            "nsubj 1 0 0.00 0.00 0.00",
            "obj 1 2 50.00 100.00 66.67",
            "obl 1 1 0.00 0.00 0.00",
            "root 1 1 100.00 100.00 100.00",
        ],
        ["1-10 4 4 50.00 50.00 50.00", "11-20 11 11 100.00 100.00 100.00"],
        ["ROOT 2 2 100.00 100.00 100.00", "1 12 13 84.62 91.67 88.00", "2 1 0 0.00 0.00 0.00"],
    ]
    other = gold.with_name("$a_$ <b>")
    other.write_bytes(gold.read_bytes())
    printed = score(capsys, gold, system, "--against", other, "--plot", tmp_path / "plot.svg")
    assert "LAS gain -13.33, 95% interval -50.00 to +0.00, p = 1.0000" in printed
    plot = (tmp_path / "plot.svg").read_text()
    assert all(text in plot for text in ("11-20", "-50.00", "$a_$ &lt;b&gt;"))


def test_the_other_file_must_have_the_same_words():
    gold, other = fixture("tree", "dev"), fixture("tree", "test")
    assert f"{other}:" in error_of("ire2f", "score", gold, gold, "--against", other)


@pytest.mark.parametrize("task", TASKS)
def test_evaluate_scores_each_iteration(tmp_path, task):
    train(tmp_path, {"trainer.num_epochs": 12}, task=task)
    data, metric = str(fixture(task, "train")), METRICS[task]
    scores = evaluate_from_archive(tmp_path, data)
    by_iteration = [scores[f"{metric}_iteration_{iteration}"] for iteration in range(3)]
    assert len(set(by_iteration)) > 1 and by_iteration[-1] == scores[metric]
    for iterations, expected in enumerate(by_iteration):
        fewer = {"model.refiners.0.iterations": iterations, "evaluation.iterations": False}
        alone = evaluate_from_archive(tmp_path, data, cmd_overrides=fewer)
        assert alone[metric] == expected and f"{metric}_iteration_0" not in alone


def test_evaluate_takes_in_domain_and_out_of_domain_files(archive_of):
    files = [str(fixture("sdp", split)) for split in ("dev", "test")]
    both = evaluate_from_archive(archive_of("sdp"), ",".join(files))
    alone = [evaluate_from_archive(archive_of("sdp"), file)["LF"] for file in files]
    assert [both["dev_LF"], both["test_LF"]] == alone
