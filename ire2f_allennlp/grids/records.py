"""What is kept of a run: one JSON file, which is all that a report needs."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from allennlp.errors import UserError

from ire2f_allennlp.formats.output import open_output
from ire2f_allennlp.formats.registry import read_any_gold
from ire2f_allennlp.grids.grid import Run
from ire2f_allennlp.scoring.breakdown import BY_LENGTH
from ire2f_allennlp.scoring.report import Report, new_scorer
from ire2f_allennlp.scoring.scorer import aligned


@dataclass
class Score:
    """A model's result on one file."""

    metric: str
    metrics: dict[str, float]  # all that `allennlp evaluate` gave
    by_length: dict[str, float]
    sentences: list[list[int]]  # [2, sentences]: the two sides of each one's F1

    @classmethod
    def of(
        cls, gold: Path, parsed: Path, metrics: dict[str, float], convention: str | None
    ) -> Score:
        file_format, golds = read_any_gold(gold)
        report = Report(new_scorer(file_format.name, convention), [BY_LENGTH], by_sentence=True)
        for pair in aligned(golds, file_format.read(parsed)):
            report.add(*pair)
        rows = report.breakdowns[BY_LENGTH].rows()
        by_length = {span: row["F1"] for span, row in rows.items() if row["gold"]}
        sides = list(map(list, zip(*report.sentences, strict=True)))
        return cls(report.scorer.headline[0], metrics, by_length, sides)

    @property
    def headline(self) -> float:
        return self.metrics[self.metric]


@dataclass
class Record:
    name: str
    config: dict[str, Any]
    commit: str | None
    versions: dict[str, str]
    hardware: str
    finished: str
    epoch_seconds: list[float]  # in training steps, without the scoring of dev
    digests: dict[str, str]  # of the files that it trained on or scored
    scores: dict[str, Score] = field(default_factory=dict)  # by file

    @classmethod
    def read(cls, path: Path) -> Record | None:
        if not path.exists():
            return None
        try:
            record = cls(**json.loads(path.read_bytes()))
            record.scores = {name: Score(**own) for name, own in record.scores.items()}  # type: ignore[arg-type]
        except (ValueError, TypeError, AttributeError) as error:
            raise UserError(f"{path} is not a record: {error}. Delete it to run it again") from None
        return record

    def write(self, path: Path) -> None:
        lines = (
            f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False, separators=(',', ':'))}"
            for key, value in asdict(self).items()
        )
        with open_output(path) as file:
            file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def record_path(folder: Path, run: Run) -> Path:
    return folder / f"{run.key}.json"
