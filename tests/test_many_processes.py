"""Workers, a Dask cluster, distributed training and model downloads, all on loopback."""

import json
import multiprocessing
import os
import signal
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from distributed import LocalCluster

from ire2f_allennlp import Sentence
from ire2f_allennlp.commands.main import main
from ire2f_allennlp.data.loader import LengthLoader
from ire2f_allennlp.formats.conllu import Conllu
from ire2f_allennlp.inference import files
from ire2f_allennlp.inference import parser as parser_module
from tests.helpers import DEV, TEST, TRAIN, error_of, run
from tests.test_parser import word_salad


@pytest.fixture
def parse(archive, tmp_path, monkeypatch):
    """Runs `ire2f parse` here, on many small shards, and calls `interrupt` after the first few."""
    monkeypatch.setattr(parser_module, "WINDOW_WORDS", 300)
    sentences = map(Sentence, word_salad(600))
    (tmp_path / "in").write_text("".join(map(Conllu().render, sentences)), encoding="utf-8")

    def parse(*options, interrupt=None):
        def interrupted(results, weight):
            for number, result in enumerate(results):
                if number == 50 and interrupt:
                    interrupt()
                yield result

        monkeypatch.setattr(files, "with_progress", interrupted)
        paths = "-m", archive, "-o", tmp_path / "out", tmp_path / "in"
        main(list(map(str, ["parse", "--precision", "fp32", *paths, *options])))
        return (tmp_path / "out").read_bytes()

    return parse


def test_a_lost_local_worker_loses_nothing(parse):
    others = set(multiprocessing.active_children())

    def kill():
        worker, _ = set(multiprocessing.active_children()) - others
        worker.kill()

    assert parse("--workers", 2, interrupt=kill) == parse()


def test_a_lost_dask_worker_loses_nothing(parse):
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **settings) as cluster:
        kill = partial(os.kill, cluster.workers[0].pid, signal.SIGKILL)
        assert parse("--scheduler", cluster.scheduler_address, interrupt=kill) == parse()


def test_processes_share_out_all_the_batches_and_take_as_many_steps(parser):
    def batches(rank, processes):
        loader = LengthLoader(parser.reader, str(TRAIN), shuffle=True, batch_size=7)
        loader.index_with(parser.model.vocab)
        loader.rank, loader.processes = rank, processes
        found = [tuple(s.line for s in batch["batch"].sentences) for batch in loader]
        assert len(found) == len(loader)
        return found

    whole = batches(0, 1)
    shares = [batches(rank, len(whole) - 1) for rank in range(len(whole) - 1)]
    assert set(map(len, shares)) == {2} and set().union(*shares) == set(whole)


def test_two_training_processes_report_what_evaluate_does(parser, tmp_path):
    loader = partial(LengthLoader, parser.reader, str(TRAIN), batch_words=1000)
    size = next(size for size in range(8, 20) if len(loader(batch_size=size)) % 2)
    settings = {
        "distributed": {"cuda_devices": [-1, -1]},
        "data_loader.batch_size": size,
        "data_loader.batch_words": 1000,
        "validation_data_loader.batch_size": 5,  # three batches
        "trainer.num_epochs": 3,
        "trainer.precision": "fp32",
        "evaluation.precision": "fp32",
    }
    config = "training_config/demo.jsonnet"
    done = run(
        "allennlp", "train", config, "-s", tmp_path / "run", "-o", json.dumps(settings), afresh=True
    )
    assert "WARNING" not in done.stderr + done.stdout
    trained = json.loads((tmp_path / "run/metrics.json").read_text())
    evaluated = json.loads(run("allennlp", "evaluate", tmp_path / "run/model.tar.gz", DEV).stdout)
    assert 0.1 < evaluated["LAS"] < 1
    assert all(trained[f"best_validation_{k}"] == evaluated[k] for k in ("UAS", "LAS", "UPOS"))


def test_models_load_from_a_url_and_from_a_hub(archive, tmp_path):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            found = self.path.startswith("/me/mine/") and self.path.endswith("/model.tar.gz")
            self.send_response(200 if found else 404)
            self.send_header("Content-Length", archive.stat().st_size if found else 0)
            self.send_header("ETag", '"1"')
            self.send_header("X-Repo-Commit", "a" * 40)
            self.end_headers()
            return found

        def do_GET(self):
            if self.do_HEAD():
                self.wfile.write(archive.read_bytes())

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        env = dict.fromkeys(["ALLENNLP_CACHE_ROOT", "HF_HOME"], tmp_path)
        env |= {"HF_ENDPOINT": url, "NO_PROXY": "127.0.0.1"}
        expected = run("ire2f", "parse", "-m", archive, TEST).stdout
        for model in (f"{url}/me/mine/model.tar.gz", "hf://me/mine"):
            assert run("ire2f", "parse", "-m", model, TEST, env=env).stdout == expected
        assert "cannot download" in error_of("ire2f", "parse", "-m", f"{url}/no", TEST, env=env)
        server.shutdown()
