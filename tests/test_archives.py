"""Archives of a released version must load, and parse as they did then. Never regenerate them."""

import pytest

from ire2f_allennlp import Parser
from ire2f_allennlp.inference.files import parse_files
from tests.helpers import FIXTURES, TASKS, fixture, run


@pytest.mark.parametrize("task", TASKS)
def test_a_released_archive_parses_as_it_did(tmp_path, task):
    parser = Parser.load(
        FIXTURES / f"archives/{task}.tar.gz", precision="fp32", device="cpu", early_exit=False
    )
    parse_files(parser, [fixture(task, "test")], tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == (FIXTURES / f"archives/{task}.parsed").read_bytes()


def test_a_released_archive_with_assets_loads_offline_with_an_empty_cache(tmp_path):
    """It has a transformer, word vectors, every refiner and the TreeCRF."""
    empty = dict.fromkeys(["HOME", "HF_HOME", "ALLENNLP_CACHE_ROOT"], tmp_path)
    empty |= {"HF_HUB_OFFLINE": 1, "CUDA_VISIBLE_DEVICES": ""}
    command = "parse", "-m", FIXTURES / "archives/pretrained.tar.gz", "--precision", "fp32"
    command += ("--no-early-exit",)
    parsed = run("ire2f", *command, fixture("tree", "test"), env=empty, cwd=tmp_path).stdout
    assert parsed == (FIXTURES / "archives/pretrained.parsed").read_text()
