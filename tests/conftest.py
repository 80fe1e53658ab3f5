import logging
import sys

import pytest
from hypothesis import settings

from ire2f_allennlp import Parser
from tests.helpers import train

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _restore_logging(monkeypatch):
    """Training in this process redirects the logs to its folder."""
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    yield
    logging.getLogger().handlers.clear()


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    train(folder)
    return folder / "model.tar.gz"


@pytest.fixture(scope="session")
def parser(archive):
    return Parser.load(archive, precision="fp32", device="cpu")
