import json
import random

import pytest
from udtools import udeval

from ire2f_allennlp import Edge
from ire2f_allennlp.commands.main import main
from ire2f_allennlp.formats.conllu import Conllu
from tests.helpers import DATA, DEV, TEST, TRAIN, error_of, row, run


def damage(gold, system):
    """Write `gold` with some tags and labels changed, and some words moved to their grandparent."""
    chance = random.Random(0)
    with system.open("w", encoding="utf-8") as file:
        for sentence in Conllu().read(gold):
            heads = [0, *(edge.head for edge in sentence.edges)]
            sentence.edges = [
                Edge(
                    (chance.random() < 0.3 and heads[head]) or head,
                    word,
                    chance.choice([label, label, "dep", label + ":x", label.split(":")[0]]),
                )
                for head, word, label, _ in sentence.edges
            ]
            sentence.columns["upos"] = [
                chance.choice([t, t, "X"]) for t in sentence.columns["upos"]
            ]
            file.write(Conllu().render(sentence))


@pytest.mark.parametrize(
    "gold", [TRAIN, *sorted(DATA.glob("ud/*/*-dev.conllu"))], ids=lambda path: path.parent.name
)
def test_counts_equal_the_official_scorers(tmp_path, capsys, gold):
    system = tmp_path / "system.conllu"
    damage(gold, system)
    main(["score", str(gold), str(system), "--json"])
    ours = json.loads(capsys.readouterr().out)
    official = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (gold, system)))
    assert ours["counts"] == {
        "words": official["LAS"].gold_total,
        "correct_heads": official["UAS"].correct,
        "correct_heads_and_labels": official["LAS"].correct,
        "gold_upos": official["UPOS"].gold_total,
        "correct_upos": official["UPOS"].correct,
    }
    assert ours["LAS"] == pytest.approx(official["LAS"].f1)
    assert 0.3 < ours["LAS"] < ours["UAS"] < 1


def test_files_with_other_words_are_refused():
    assert "test.conllu:3: found " in error_of("ire2f", "score", DEV, TEST)


def test_a_short_or_unparsed_file_is_refused(tmp_path):
    (tmp_path / "gold").write_text(2 * (row(1, "a", 0, "root") + "\n"))
    (tmp_path / "short").write_text(row(1, "a", 0, "root"))
    (tmp_path / "blank").write_text(2 * (row(1, "a") + "\n"))
    assert "gold:3: the other file ends" in error_of(
        "ire2f", "score", "gold", "short", cwd=tmp_path
    )
    assert "blank:1: HEAD is blank" in error_of("ire2f", "score", "gold", "blank", cwd=tmp_path)


def test_scoring_imports_no_torch():
    done = run("ire2f", "score", DEV, DEV, env={"PYTHONPROFILEIMPORTTIME": 1})
    assert done.stdout.split()[:4] == ["UAS", "100.00", "LAS", "100.00"]
    assert "scoring.attachment" in done.stderr and "torch" not in done.stderr
    done = run("ire2f", "--help", env={"PYTHONPROFILEIMPORTTIME": 1})
    assert "commands.serve" in done.stderr and "torch" not in done.stderr


def test_the_ptb_convention_compares_full_labels_and_skips_punctuation(tmp_path, capsys):
    stop = "3\t.\t_\t_\t.\t_\t{}\tpunct\t_\t_\n"
    for name, label, head in [("gold", "obl:tmod", 1), ("system", "obl", 2)]:
        text = row(1, "Go", 0, "root") + row(2, "today", 1, label) + stop.format(head)
        (tmp_path / name).write_text(text)
    for convention, expected in [("conll18", (2 / 3, 2 / 3)), ("ptb", (1, 1 / 2))]:
        main(
            [
                "score",
                f"{tmp_path}/gold",
                f"{tmp_path}/system",
                "--json",
                "--convention",
                convention,
            ]
        )
        metrics = json.loads(capsys.readouterr().out)
        assert (metrics["UAS"], metrics["LAS"]) == expected
