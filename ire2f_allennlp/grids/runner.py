"""Taking runs through `allennlp train` and `allennlp evaluate`. A killed one is recovered."""

import fcntl
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import IO

import torch
from allennlp.errors import UserError

from ire2f_allennlp.formats.files import file_digest, paths_of
from ire2f_allennlp.grids.grid import Grid, Run
from ire2f_allennlp.grids.machine import describe_cpu
from ire2f_allennlp.grids.records import Record, Score, record_path

_DATA_KEYS = ("train_data_path", "validation_data_path")
_digest = cache(file_digest)


@dataclass
class Runner:
    grid: Grid
    records: Path
    work: Path
    commit: str | None
    packages: Sequence[str] = ()
    _children: list[subprocess.Popen[bytes]] = field(default_factory=list)
    _starting: threading.Lock = field(default_factory=threading.Lock)
    _stopped: bool = False

    def is_done(self, run: Run) -> bool:
        """Also refuses a run whose files are missing, or are not those of its record."""
        record, digests = Record.read(path := record_path(self.records, run)), self._digests(run)
        if record is None:
            return False
        for name, digest in digests.items():
            if record.digests.get(name, digest) != digest:
                cause = f"{self.grid.file(name)} is not the file that {path} was made from"
                raise UserError(f"{cause}. Delete that record, or give --records a new folder")
        return record.scores.keys() >= set(run.scored)

    def run_all(self, runs: Sequence[Run], jobs: int) -> Iterator[tuple[Run, Record | UserError]]:
        """Each run with its outcome, as they end. They share the cores, `jobs` at a time."""
        jobs = max(1, min(jobs, len(runs)))
        self.records.mkdir(parents=True, exist_ok=True)
        self.work.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(jobs) as pool:
            try:
                futures = {pool.submit(self._outcome, run, jobs): run for run in runs}
                for future in as_completed(futures):
                    yield futures[future], future.result()
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                with self._starting:
                    self._stopped = True
                    for child in self._children:
                        child.kill()  # its checkpoints are atomic
                raise

    def _outcome(self, run: Run, jobs: int) -> Record | UserError:
        # Commands inherit the log and so its lock, which lasts even if they outlive this process.
        with (self.work / f"{run.key}.log").open("ab") as log:
            try:
                fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return UserError("another process is running it")
            try:
                return self._complete(run, jobs, log)
            except UserError as error:
                return error

    def _complete(self, run: Run, jobs: int, log: IO[bytes]) -> Record:
        folder, path = self.work / run.key, record_path(self.records, run)
        if self.is_done(run) and (record := Record.read(path)):  # by another process, meanwhile
            return record
        # An interrupted run leaves an archive too, so only this file shows that training ended.
        record, digests = Record.read(trained := folder / "record.json"), self._digests(run)
        if record is None or any(record.digests.get(k, v) != v for k, v in digests.items()):
            earlier, record = Record.read(path), self._train(run, folder, jobs, log)
            record.write(trained)
            for checkpoint in folder.glob("*.th"):
                checkpoint.unlink()
            # The new model takes the record's place, so it must fill all that one's cells.
            run.scored += list(earlier.scores) if earlier else []
        for name in run.scored:
            if name not in record.scores:
                record.scores[name] = self._score(run, folder, name, jobs, log)
                record.digests |= self._digests(run)
                record.write(trained)
        record.write(path)
        return record

    def _train(self, run: Run, folder: Path, jobs: int, log: IO[bytes]) -> Record:
        paths = {key: list(map(str, self._files(run.config[key]))) for key in _DATA_KEYS}
        paths = {key: own if own[1:] else own[0] for key, own in paths.items()}  # type: ignore[misc]
        (config := folder.with_suffix(".jsonnet")).write_text(json.dumps(run.config | paths))
        start = "--recover" if any(folder.glob("training_state_*.th")) else "--force"
        self._allennlp(["train", config, "-s", folder, start], jobs, log)
        last = json.loads((folder / "metrics.json").read_text())["epoch"]
        epochs = (folder / f"metrics_epoch_{epoch}.json" for epoch in range(last + 1))
        seconds = [json.loads(file.read_text())["training_seconds"] for file in epochs]
        on_gpu = torch.cuda.is_available() and run.config["trainer"].get("cuda_device") != -1
        device = torch.cuda.get_device_name() if on_gpu else describe_cpu()
        return Record(
            run.name,
            run.config,
            self.commit,
            {name: version(name) for name in ("ire2f-allennlp", "torch")},
            f"{device}; {jobs} at a time, on {_threads(jobs)} thread(s) each",
            datetime.now(UTC).isoformat(timespec="seconds"),
            [round(epoch, 3) for epoch in seconds],
            self._digests(run),
        )

    def _score(self, run: Run, folder: Path, name: str, jobs: int, log: IO[bytes]) -> Score:
        gold, metrics, parsed = self.grid.file(name), folder / "scores.json", folder / "parsed"
        command = ["evaluate", folder / "model.tar.gz", gold, "--output-file", metrics]
        command += ["--predictions-output-file", parsed]
        command += ["--overrides", json.dumps({"evaluation.cost": run.timed})]
        if run.config["trainer"].get("cuda_device") == -1:
            command += ["--cuda-device", "-1"]
        self._allennlp(command, jobs, log)
        convention = run.config["model"].get("structure", {}).get("convention")
        return Score.of(gold, parsed, json.loads(metrics.read_text()), convention)

    def _allennlp(self, arguments: Sequence[object], jobs: int, log: IO[bytes]) -> None:
        command = [sys.executable, "-m", "allennlp", *map(str, arguments)]
        command += [f"--include-package={package}" for package in self.packages]
        environment = os.environ | {"OMP_NUM_THREADS": str(_threads(jobs))}
        with self._starting:
            if self._stopped:
                raise UserError("stopped")
            child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment
            )
            self._children.append(child)
        if status := child.wait():
            lines = Path(log.name).read_text(errors="replace").strip().splitlines()
            cause = lines[-1] if lines and status > 0 else f"it ended with status {status}"
            raise UserError(f"{cause} (from {log.name})")

    def _digests(self, run: Run) -> dict[str, str]:
        names = [*(run.config[key] for key in _DATA_KEYS), *run.scored]
        return {name: ",".join(map(_digest, self._files(name))) for name in names}

    def _files(self, names: str) -> list[Path]:
        whole = self.grid.file(names)
        return [whole] if whole.exists() else [self.grid.file(str(n)) for n in paths_of(names)]


def _threads(jobs: int) -> int:
    return max(1, torch.get_num_threads() // jobs)
