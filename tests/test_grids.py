"""`ire2f grid` and `ire2f report`."""

import json
import shutil
import signal
import subprocess
import time
from pathlib import Path
from statistics import mean, stdev

import pytest
from allennlp.errors import UserError

from ire2f_allennlp.commands.main import main
from ire2f_allennlp.grids.grid import Grid
from ire2f_allennlp.grids.records import Record
from tests.helpers import FIXTURES, ROOT, error_of, run, started

BASE = {"name": "base|<b>$1$", "overrides": {"model.refiners": []}}
REFINED = {"name": "refined"}
LONGER = {"overrides": {"trainer.num_epochs": 20}}  # long enough to be killed midway


def write_grid(folder, *tables, epochs=3):
    shutil.copytree(FIXTURES / "tree", folder / "data", dirs_exist_ok=True)
    corpus = {split: f"{split}.conllu" for split in ("train", "dev", "test")}
    corpus["config"] = str(ROOT / "training_config/demo.jsonnet")
    corpus["overrides"] = {"trainer.num_epochs": epochs, "trainer.cuda_device": -1}
    usual = {"key": "one", "title": "One", "corpora": ["tiny"], "systems": [REFINED]}
    grid = {"title": "Trial", "data": "data", "corpora": {"tiny": corpus}}
    grid["tables"] = [usual | table for table in tables or [{}]]
    (path := folder / "trial.jsonnet").write_text(json.dumps(grid))
    return path


def records_of(folder):
    return {record.name: record for record in map(Record.read, folder.glob("trial/*.json"))}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grid")
    pair = [REFINED["name"], BASE["name"]]
    grid = write_grid(
        folder,
        {"systems": [BASE], "seeds": [1, 2], "split": "test", "plot": "scores", "minutes": True},
        {"key": "two", "systems": [BASE, REFINED | LONGER], "gains": [pair], "plot": "lengths"},
        {"key": "cost", "systems": [{"name": "timed"}], "timed": True},
        {"key": "later", "seeds": [9]},
    )
    tables = "--table=one", "--table=two", "--table=cost"
    options = "--jobs", 2, "--commit", "abc"
    done = run("ire2f", "grid", grid, *tables, *options, cwd=folder, env={"OMP_NUM_THREADS": 1})
    return folder, done.stdout


def test_a_grid_is_run_once_and_reported(finished, capsys):
    folder, printed = finished
    assert printed.startswith("4 of 4 runs are left")  # two tables share the base's first seed
    records = records_of(folder)
    first, second = (records[f"{BASE['name']} on tiny, seed {seed}"] for seed in (1, 2))
    assert set(first.scores) == {"dev.conllu", "test.conllu"} and first.commit == "abc"
    assert first.config["model"]["refiners"] == [] and second.config["pytorch_seed"] == 2
    assert len(first.epoch_seconds) == 3 and "2 at a time" in first.hardware
    assert "1 at a time" in records["timed on tiny, seed 1"].hardware
    assert set(records["refined on tiny, seed 1"].scores) == {"dev.conllu"}  # test is left unseen
    scores = [own.scores["test.conllu"] for own in (first, second)]
    assert scores[0].sentences != scores[1].sentences
    for score in scores:
        assert sum(score.sentences[0]) / sum(score.sentences[1]) == score.metrics["LAS"]

    main(["grid", str(folder / "trial.jsonnet"), "--dry-run"])
    assert capsys.readouterr().out.startswith("1 of 5 runs are left")

    main(["report", str(folder / "trial.jsonnet"), "-o", str(folder / "page.md")])
    page, las = (folder / "page.md").read_text(), [100 * score.headline for score in scores]
    assert rf"| base\|\<b\>\$1\$ | {mean(las):.2f} ± {stdev(las):.2f} |" in page
    gain = records["refined on tiny, seed 1"].scores["dev.conllu"].headline
    assert f"| tiny | {100 * (gain - first.scores['dev.conllu'].headline):+.2f} |" in page
    cost = records["timed on tiny, seed 1"].scores["dev.conllu"].metrics
    assert f"| {cost['base_parameters']:,} | {cost['refiner_parameters']:,} |" in page
    assert "Not run. `ire2f grid" in page and "Inputs: characters, words." in page
    for key in ("one", "two"):
        assert f"(page-{key}.png)" in page
        assert (folder / f"page-{key}.png").read_bytes().startswith(b"\x89PNG")


def test_a_record_is_not_taken_for_that_of_other_data(finished, tmp_path):
    shutil.copytree(finished[0], tmp_path, dirs_exist_ok=True)
    shutil.copy(tmp_path / "data/dev.conllu", tmp_path / "data/train.conllu")
    with pytest.raises(SystemExit, match=r"train\.conllu is not the file that .* was made from"):
        main(["grid", str(tmp_path / "trial.jsonnet")])


def test_killed_runs_are_taken_up_and_end_as_whole_ones_do(finished, one_thread, tmp_path):
    grid = write_grid(tmp_path, {"systems": [REFINED | LONGER]})
    with started("ire2f", "grid", grid, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        while not (early := list(tmp_path.glob("runs/grid/*/metrics_epoch_2.json"))):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 130
    assert not records_of(tmp_path)
    first_epoch = early[0].with_name("metrics_epoch_0.json")
    before = first_epoch.read_text()
    run("ire2f", "grid", grid, cwd=tmp_path)
    (resumed,) = records_of(tmp_path).values()
    whole = records_of(finished[0])[resumed.name]
    assert resumed.scores == whole.scores and len(resumed.epoch_seconds) == 20
    assert first_epoch.read_text() == before


def test_a_failing_run_is_named_and_spares_the_others(tmp_path):
    broken = {"name": "broken", "overrides": {"model.refiners": [{"type": "ire2f", "wide": 1}]}}
    grid = write_grid(tmp_path, {"systems": [broken, REFINED]}, epochs=1)
    done = run("ire2f", "grid", grid, "--jobs", 2, cwd=tmp_path, check=False)
    assert done.returncode == 1 and "1 of 2 runs are not done" in done.stderr
    (line,) = (line for line in done.stdout.splitlines() if "broken on tiny" in line)
    assert "wide" in line and list(records_of(tmp_path)) == ["refined on tiny, seed 1"]


def test_a_run_that_another_process_holds_is_left_to_it(tmp_path):
    import fcntl

    grid = Grid.read(write_grid(tmp_path))
    key = grid.run(grid.tables[0], *next(grid.cells(grid.tables[0]))).key
    with (tmp_path / f"{key}.log").open("w") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        done = run("ire2f", "grid", grid.path, "--work", tmp_path, check=False)
    assert "another process is running it" in done.stdout and not (tmp_path / key).exists()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"seed": [1]}, "seed"),
        ({"seeds": [1, 1]}, "each seed must come once"),
        ({"seeds": 3}, "seeds"),
        ({"systems": [REFINED, REFINED]}, "each system must come once"),
        ({"corpora": ["tin"]}, "corpus 'tin' is not one of: tiny"),
        ({"systems": [REFINED | {"on": {"tin": {}}}]}, "corpus 'tin' is not one of"),
        ({"gains": [["refined", "base"]]}, "system 'base' is not one of: refined"),
        ({"split": "valid"}, "split 'valid' is not one of"),
        ({"key": "../up"}, "a key is a letter"),
    ],
)
def test_a_faulty_grid_is_refused(tmp_path, table, message):
    with pytest.raises(UserError, match=rf"trial\.jsonnet: .*{message}"):
        Grid.read(write_grid(tmp_path, table))


def test_a_misspelt_override_is_refused_before_any_training(tmp_path):
    grid = write_grid(tmp_path, {"systems": [REFINED | {"overrides": {"modle.dropout": 0}}]})
    message = error_of("ire2f", "grid", grid, cwd=tmp_path)
    assert "invalid overrides for refined" in message and "modle.dropout" in message
    assert not (tmp_path / "runs").exists()


def test_a_missing_corpus_is_refused_before_any_training(tmp_path):
    grid = write_grid(tmp_path, {"split": "test"})
    (tmp_path / "data/test.conllu").unlink()
    assert "test.conllu: No such file" in error_of("ire2f", "grid", grid, cwd=tmp_path)
    assert not (tmp_path / "runs").exists()


def test_the_papers_cells_have_configs_of_their_own(monkeypatch):
    monkeypatch.setenv("VECTORS", "vectors")
    grid = Grid.read(ROOT / "experiments/papers.jsonnet")
    for table in grid.tables:
        # Jsonnet is slow, so only each table's corners.
        cells = {(s, c) for s in (0, -1) for c in (table.corpora[0], table.corpora[-1])}
        cells = [(table.systems[system], corpus) for system, corpus in cells]
        runs = [grid.run(table, *cell, 1) for cell in cells]
        assert len({(own.key, *own.scored) for own in runs}) == len(cells)


def test_the_page_of_results_is_what_the_records_give(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    main(["report", "experiments/public.jsonnet", "-o", str(tmp_path / "results.md")])
    assert (tmp_path / "results.md").read_text() == Path("docs/results.md").read_text()
