import logging
import sys
from functools import cache

import pytest
import torch
from filelock import FileLock
from hypothesis import settings

from ire2f_allennlp import Parser
from tests.helpers import train
from tests.tiny_encoder import save_tiny_encoder

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _restore_logging(monkeypatch):
    """Training in this process redirects the logs to its folder."""
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    yield
    logging.getLogger().handlers.clear()


@pytest.fixture
def one_thread(monkeypatch):
    """A second thread only slows a tiny model, while another test has the other core."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def archive_of(tmp_path_factory, worker_id):
    """Gives each task's demo model, trained once for all test processes."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent

    def archive_of(task):
        archive = shared / f"demo-{task}/model.tar.gz"
        with FileLock(shared / f"demo-{task}.lock"):
            if not archive.exists():
                train(archive.parent, task=task, force=True)
        return archive

    return archive_of


@pytest.fixture(scope="session")
def parser_of(archive_of):
    return cache(lambda task: Parser.load(archive_of(task), precision="fp32", device="cpu"))


@pytest.fixture(scope="session")
def archive(archive_of):
    return archive_of("tree")


@pytest.fixture(scope="session")
def parser(parser_of):
    return parser_of("tree")


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"))
