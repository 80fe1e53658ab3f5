import json

import pytest
from udtools import udeval

from tests.helpers import CASES, DATA, TEST, error_of, needs_data, row, run

CONFIG = "training_config/tree/fast.jsonnet"


def test_both_commands_change_only_the_predicted_columns(archive, tmp_path):
    given = b"".join(
        (CASES / f"{n}.conllu").read_bytes() for n in ("ranges-and-empty-nodes", "odd-words")
    )
    path = tmp_path / "in.conllu"
    path.write_bytes(given)
    piped = run("ire2f", "parse", "-m", archive, stdin=given, env={"LC_ALL": "C"}, cwd=tmp_path)
    done = run(
        "allennlp",
        "predict",
        archive,
        path,
        "--use-dataset-reader",
        "--output-file",
        path,
        afresh=True,
    )
    assert piped.stdout == path.read_bytes().decode()
    assert (piped.stderr, done.stdout, done.stderr) == ("", "", "")
    for before, after in zip(given.decode().split("\n"), piped.stdout.split("\n"), strict=True):
        cells = after.split("\t")
        if cells[0].isdigit():
            assert "_" not in (cells[3], cells[6], cells[7])
            cells[3] = cells[6] = cells[7] = "_"
        assert "\t".join(cells) == before


@pytest.mark.parametrize(
    "gold",
    [TEST, pytest.param(DATA / "ud/English-EWT-r2.16/en_ewt-ud-dev.conllu", marks=needs_data)],
    ids=["fixture", "treebank"],
)
def test_evaluate_agrees_with_the_official_score_of_predict(archive, tmp_path, gold):
    out, saved = tmp_path / "out.conllu", tmp_path / "metrics.json"
    metrics = json.loads(run("allennlp", "evaluate", archive, gold, "--output-file", saved).stdout)
    run("allennlp", "predict", archive, gold, "--use-dataset-reader", "--output-file", out)
    official = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (gold, out)))
    assert metrics == json.loads(saved.read_text())
    assert metrics["LAS"] == pytest.approx(official["LAS"].f1)
    # Scored on its own tags, not on the gold ones that prediction keeps.
    assert gold == TEST or metrics["UPOS"] < 0.9


def test_evaluate_counts_an_unseen_label_as_an_error(archive, tmp_path):
    lines = [
        (1, "The", 2, "det"),
        (2, "cat", 3, "novel"),
        (3, "slept", 0, "root"),
        (4, ".", 3, "punct"),
    ]
    (tmp_path / "gold").write_text("".join(row(*line) for line in lines))
    options = ["--batch-size", 1, "--predictions-output-file", "out"]
    done = run("allennlp", "evaluate", archive, "gold", *options, cwd=tmp_path)
    assert json.loads(done.stdout).items() >= {"UAS": 1, "LAS": 0.75}.items()
    assert "\t3\tnsubj\t" in (tmp_path / "out").read_text()


def test_predict_reads_and_writes_json_lines(archive):
    lines = '{"sentence": "Mei slept.", "id": "ü"}\n\n{"words": ["New York"]}\n'
    done = run("allennlp", "predict", archive, "-", stdin=lines.encode())
    first, second = map(json.loads, done.stdout.splitlines())
    assert (first["id"], first["words"]) == ("ü", ["Mei", "slept", "."])
    assert second["edges"] == [{"head": 0, "dependent": 1, "label": "root", "probability": 1}]


def test_bad_input_gets_one_message_and_spares_the_output(archive, tmp_path, monkeypatch):
    (tmp_path / "bad").write_text(row(1, "a", 0, "root") + "2\tb\n")
    (tmp_path / "out").write_text("old")
    message = "error: bad:2: expected 10 tab-separated columns, found 2"
    monkeypatch.setenv("TRAIN_PATH", "bad")
    monkeypatch.setenv("DEV_PATH", "bad")
    for command in [
        ["ire2f", "parse", "-m", archive, "-o", "out", "bad"],
        ["allennlp", "predict", archive, "bad", "--use-dataset-reader", "--output-file", "out"],
        ["allennlp", "evaluate", archive, "bad", "--output-file", "out"],
        ["allennlp", "train", TEST.parents[2] / CONFIG, "-s", "run"],
    ]:
        assert error_of(*command, cwd=tmp_path).endswith(message)
    assert (tmp_path / "out").read_text() == "old" and not (tmp_path / "out.partial").exists()


def test_common_slips_are_named(archive, tmp_path, monkeypatch):
    monkeypatch.delenv("DEV_PATH", raising=False)
    monkeypatch.setenv("TRAIN_PATH", str(TEST))
    train = ["allennlp", "train", CONFIG, "-s", tmp_path]
    assert "environment variable DEV_PATH" in error_of(*train)
    assert "--use-dataset-reader" in error_of("allennlp", "predict", archive, TEST)
    assert '<stdin>:1: expected an object with "words"' in error_of(
        "allennlp", "predict", archive, "-", stdin=b'{"prose": "Hi"}'
    )
    assert "absent: No such file" in error_of("ire2f", "parse", "-m", archive, "absent")
    assert "not a usable model archive" in error_of("ire2f", "parse", "-m", TEST, TEST)
