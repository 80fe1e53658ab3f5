"""Archives of a released version must load, and parse as they did then. Never regenerate them."""

import pytest

from ire2f_allennlp import Parser
from ire2f_allennlp.inference.files import parse_files
from tests.helpers import FIXTURES, TASKS, fixture


@pytest.mark.parametrize("task", TASKS)
def test_a_released_archive_parses_as_it_did(tmp_path, task):
    parser = Parser.load(FIXTURES / f"archives/{task}.tar.gz", precision="fp32", device="cpu")
    parse_files(parser, [fixture(task, "test")], tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == (FIXTURES / f"archives/{task}.parsed").read_bytes()
