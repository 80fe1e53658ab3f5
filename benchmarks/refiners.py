"""What each refiner costs, as in the IRE²F paper's Table 5."""

from benchmarks.contenders import Ours
from benchmarks.corpora import corpus, count_words
from benchmarks.measure import print_table, speed_cells
from benchmarks.running import ROOT, drive
from ire2f_allennlp.grids.grid import Grid

_HEADER = ["Model", "Parameters", "Of refiners"]
_HEADER += ["Training words/s", "Range", "Ratio", "Parsing words/s", "Range", "Ratio"]


def _compare(title, task, config, rows, sentences, repeats):
    """Trains on one quarter of the sentences, and parses another."""
    files = Ours("", "in_turns", task)
    train, to_parse = sentences[::4], sentences[1::4]
    paths = {"TRAIN_PATH": files.write(train, "train"), "DEV_PATH": files.write(train[:5], "dev")}
    figures = drive(
        "in_turns",
        "compare",
        environment=paths,
        config=ROOT / f"training_config/{config}.jsonnet",
        rows=rows,
        to_parse=files.write(to_parse, "to_parse"),
        repeats=repeats,
    ).result
    cells = [[name, f"{f['parameters']:,}", f"{f['refiners']:,}"] for name, f in figures.items()]
    for stage, words in [("training", count_words(train)), ("parsing", count_words(to_parse))]:
        speeds = [[words / seconds for seconds in own[stage]] for own in figures.values()]
        for row, own in zip(cells, speeds, strict=True):
            row += speed_cells(own, speeds[0])
    print_table(title, _HEADER, cells)


def table5(repeats):
    rows = {
        model: {"environment": {"MODEL": model, "VECTORS_PATH": "none"}, "overrides": {}}
        for model in ("biaf", "ire2f")
    }
    _compare("Table 5", "sdp", "paper/table5", rows, corpus("sdp"), repeats)


def refiners(repeats):
    """The systems whose accuracy docs/results.md compares."""
    grid = Grid.read(ROOT / "experiments/public.jsonnet")
    (table,) = (table for table in grid.tables if table.key == "refiners")
    for title, name, task in [("Turkish-IMST", "tr", "tree"), ("DM", "sdp", "sdp")]:
        config, rows = f"{task}/fast", {}
        for system in table.systems:
            key = f"refiners/{name}/{system.name}"
            ours = Ours("", key, task, config, overrides=system.overrides)
            # Speed depends on how sure a model is, so one epoch is not enough to parse with.
            ours.train_once(corpus(name), corpus(name, "dev"), epochs=12)
            rows[system.name] = {
                "environment": {},
                "overrides": system.overrides,
                "archive": ours.model,
            }
        turns = 3 * repeats  # since each is short
        _compare(f"Refiners: {title}", task, config, rows, corpus(name), turns)
